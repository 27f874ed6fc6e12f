import { createRequire } from 'node:module';

export interface TokenCounts {
  input: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, at a higher price. */
  cacheWriteHour: number;
  cacheRead: number;
  output: number;
}

type Catalogue = typeof import('@pydantic/genai-prices');

let catalogue: Catalogue | undefined;

export function totalTokens(counts: TokenCounts): number {
  return counts.input + counts.cacheWrite + counts.cacheRead + counts.output;
}

/** The list price of one request, or null for a model that the catalogue lacks. */
export function listPrice(model: string, counts: TokenCounts): number | null {
  catalogue ??= createRequire(import.meta.url)('@pydantic/genai-prices') as Catalogue;
  const usage = {
    input_tokens: counts.input + counts.cacheWrite + counts.cacheRead,
    cache_write_tokens: counts.cacheWrite,
    cache_write_1h_tokens: counts.cacheWriteHour,
    cache_read_tokens: counts.cacheRead,
    output_tokens: counts.output,
  };
  try {
    return catalogue.calcPrice(usage, model, { providerId: 'anthropic' })?.total_price ?? null;
  } catch {
    return null;
  }
}
