import { createRequire } from 'node:module';
import { shellQuote } from '../../base/text/text.ts';
import type { Usage } from '../../kernel/budget/ledger.ts';
import type { EngineEvent } from '../../kernel/records/events.ts';
import type { Settings } from '../../kernel/settings/table.ts';
import type { Price } from './price-setting.ts';

export interface TokenCounts {
  /** Input tokens, without those that were written to a cache or read from one. */
  input: number;
  cacheWrite: number;
  /** The part of `cacheWrite` that is kept for an hour, at a higher price. */
  cacheWriteHour: number;
  cacheRead: number;
  output: number;
}

export const NO_TOKENS: Readonly<TokenCounts> = { input: 0, cacheWrite: 0, cacheWriteHour: 0, cacheRead: 0, output: 0 };

type Catalogue = typeof import('@pydantic/genai-prices');
type Prices = Settings['prices'];

let catalogue: Catalogue | undefined;

export function totalTokens(counts: TokenCounts): number {
  return counts.input + counts.cacheWrite + counts.cacheRead + counts.output;
}

/** The counts from a report whose input includes the cached tokens, as all but Anthropic's do. */
export function splitInput(all: number, cacheRead: number, cacheWrite: number, output: number): TokenCounts {
  return { ...NO_TOKENS, input: Math.max(0, all - cacheRead - cacheWrite), cacheRead, cacheWrite, output };
}

/** A server may answer with the dated name of the model that was asked for. */
export function ownersPrice(prices: Prices, model: string): Price | undefined {
  return prices.get(model) ?? prices.get(model.replace(/-\d{4}-?\d\d-?\d\d$/, ''));
}

function listPrice(model: string, counts: TokenCounts, providerId: string | undefined): number | null {
  catalogue ??= createRequire(import.meta.url)('@pydantic/genai-prices') as Catalogue;
  const usage = {
    input_tokens: counts.input + counts.cacheWrite + counts.cacheRead,
    cache_write_tokens: counts.cacheWrite,
    cache_write_1h_tokens: counts.cacheWriteHour,
    cache_read_tokens: counts.cacheRead,
    output_tokens: counts.output,
  };
  try {
    return catalogue.calcPrice(usage, model, { providerId })?.total_price ?? null;
  } catch {
    return null;
  }
}

/** What one request costs, at the owner's price or else the list's. Null for a model that neither has. */
export function priceOf(prices: Prices, model: string, counts: TokenCounts, provider?: string): number | null {
  const price = ownersPrice(prices, model);
  if (!price) return listPrice(model, counts, provider);
  const cached =
    counts.cacheRead * (price.cacheRead ?? price.input) + counts.cacheWrite * (price.cacheWrite ?? price.input);
  return (counts.input * price.input + cached + counts.output * price.output) / 1e6;
}

function unpriced(model: string): string {
  const remedy = `selfsame config set ${shellQuote(`prices.${model}`)} free (or {input: N, output: N})`;
  return `${model} has no price, so no dollar cap can stop it and each wake counts as all that it may spend: ${remedy}`;
}

export function priceGaps(prices: Prices, model: string | null): string[] {
  return model && priceOf(prices, model, { ...NO_TOKENS, input: 1 }) === null ? [unpriced(model)] : [];
}

/** Adds up a wake's requests, and reports the running total. */
export class UsageTally {
  readonly usage: Usage & { tokens: number } = { usd: 0, tokens: 0 };
  readonly #prices: Prices;
  readonly #emit: (event: EngineEvent) => void;

  constructor(prices: Prices, emit: (event: EngineEvent) => void) {
    this.#prices = prices;
    this.#emit = emit;
  }

  /** The counts of several `requests` are priced as so many equal ones, since a large request has a higher rate. */
  add(model: string, counts: TokenCounts, requests = 1): void {
    const { usage } = this;
    const each = Object.fromEntries(
      Object.entries(counts).map(([name, count]) => [name, Math.round(count / requests)]),
    );
    const one = priceOf(this.#prices, model, { ...NO_TOKENS, ...each });
    const usd = one === null ? null : one * requests;
    if (usd === null && usage.usd !== null) this.#emit({ type: 'trouble', text: unpriced(model) });
    usage.usd = usd === null || usage.usd === null ? null : usage.usd + usd;
    usage.tokens += totalTokens(counts);
    this.report();
  }

  report(): void {
    this.#emit({ type: 'usage', usage: { ...this.usage } });
  }
}
