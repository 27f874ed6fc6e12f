import { createHash } from 'node:crypto';
import { APICallError, type LanguageModel, type ModelMessage, streamText, type ToolSet } from 'ai';
import { parseJson } from '../../home/files.ts';
import { MINUTE, SECOND } from '../../home/quantity.ts';
import { nameSome } from '../../home/text.ts';
import { amount, object, objects, text } from '../json.ts';
import { splitInput, type TokenCounts } from '../prices.ts';
import { isMereFailure, type ProviderError } from '../provider-errors.ts';
import type { End, Endpoint } from './protocol.ts';

// It would print them on stdout, which is the line to the runtime.
globalThis.AI_SDK_LOG_WARNINGS = false;

export interface Answer {
  text: string;
  /** `fault` is set for a call that names no tool of ours, or whose input is not JSON. */
  calls: { id: string; name: string; input: unknown; fault?: string }[];
  /** It stopped at its limit on tokens. */
  isCut: boolean;
  isFiltered: boolean;
  messages: ModelMessage[];
  /** Undefined if the server did not say. */
  counts: TokenCounts | undefined;
}

/** What has come of an answer so far: what it says, and the characters of that with its reasoning and calls. */
export interface Draft {
  text: string;
  length: number;
  /** The server has taken the request, and bills its input. */
  hasBegun: boolean;
}

export type Model = (messages: ModelMessage[], maxOutputTokens: number, draft: Draft) => Promise<Answer>;

async function connect({ provider, url: baseURL, model, key: apiKey }: Endpoint): Promise<LanguageModel> {
  if (provider === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic({ baseURL, apiKey })(model);
  if (provider === 'openai') return (await import('@ai-sdk/openai')).createOpenAI({ baseURL, apiKey }).responses(model);
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ name: 'server', baseURL, apiKey, includeUsage: true })(model);
}

const TRIES = 3;

/** Anthropic caches up to each mark: the stable briefing for the next wake, and the conversation for the next request. */
const CACHE = { anthropic: { cacheControl: { type: 'ephemeral' } } };

export async function openModel(endpoint: Endpoint, system: string, tools: ToolSet): Promise<Model> {
  const model = await connect(endpoint);
  // OpenAI caches by itself, and finds the cache by this key.
  const promptCacheKey = createHash('sha256').update(system).digest('hex').slice(0, 32);
  return async (messages, maxOutputTokens, draft) => {
    const result = streamText({
      model,
      instructions: { role: 'system', content: system, providerOptions: CACHE },
      messages: messages.map((each, index) =>
        index === messages.length - 1 ? { ...each, providerOptions: CACHE } : each,
      ),
      tools,
      maxOutputTokens,
      // The loop retries, so that each try passes the budget and a long limit is not knocked at.
      maxRetries: 0,
      providerOptions: { openai: { store: false, promptCacheKey } },
      onError() {},
    });
    for await (const part of result.stream) {
      if (part.type === 'error') throw part.error;
      draft.hasBegun ||= part.type !== 'start';
      if (part.type === 'text-delta') draft.text += part.text;
      if (part.type === 'text-delta' || part.type === 'reasoning-delta') draft.length += part.text.length;
      else if (part.type === 'tool-input-delta') draft.length += part.delta.length;
    }
    const step = await result.finalStep;
    const { inputTokens, inputTokenDetails: cached, outputTokens } = step.usage;
    return {
      text: step.text,
      calls: step.toolCalls.map((call) => ({
        id: call.toolCallId,
        name: call.toolName,
        input: call.input,
        fault: call.invalid ? String(object(call.error).message ?? call.error) : undefined,
      })),
      isCut: step.finishReason === 'length',
      isFiltered: step.finishReason === 'content-filter',
      messages: step.response.messages.filter(({ role }) => role === 'assistant'),
      counts: inputTokens
        ? splitInput(inputTokens, amount(cached.cacheReadTokens), amount(cached.cacheWriteTokens), amount(outputTokens))
        : undefined,
    };
  };
}

/** How long to wait before another try, or undefined if that would not help. */
export function pauseAfter(error: unknown, tries: number): number | undefined {
  const described = describeError(error);
  // An error that comes in the middle of an answer has no status.
  const mayPass = APICallError.isInstance(error)
    ? error.isRetryable
    : /overloaded|(api|server)_error/i.test(`${described.code} ${described.message}`);
  const isPassing = mayPass && isMereFailure(described);
  return isPassing && tries < TRIES ? Math.min(MINUTE, described.wait || tries * SECOND) : undefined;
}

export function describeError(error: unknown): ProviderError {
  const message = (text(object(error).message) || String(error)).slice(0, 4000);
  if (!APICallError.isInstance(error)) return { message, code: text(object(error).type) };
  const body = object(object(parseJson(error.responseBody ?? '')).error);
  const wait = amount(Number(error.responseHeaders?.['retry-after']) * 1000);
  return { message, status: error.statusCode, code: `${text(body.code)} ${text(body.type)}`, wait };
}

/** A server of the owner's own may simply not be running. Listing its models costs nothing. */
export async function tryServer({ provider, url, key, model }: Endpoint): Promise<End> {
  if (provider !== 'compatible') return { type: 'end' };
  try {
    const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
    const response = await fetch(`${url}/models`, { headers, signal: AbortSignal.timeout(10_000) });
    const { ok, status } = response;
    if (status === 401) return { type: 'end', error: { status, message: '401 Unauthorized' } };
    if (!ok) return { type: 'end', doubt: `${url}/models answers with status ${status}. Is the URL right?` };
    const names = objects(object(parseJson(await response.text())).data).map(({ id }) => text(id));
    if (names.includes(model) || names.includes(`${model}:latest`)) return { type: 'end' };
    return { type: 'end', doubt: `the server does not list ${model}. It has: ${nameSome(names, 8) || 'nothing'}` };
  } catch (error) {
    const cause = text(object(object(error).cause).code) || text(object(error).name);
    return { type: 'end', fault: `${url} cannot be reached (${cause}). Is the server running?` };
  }
}
