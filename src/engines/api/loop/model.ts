import { createHash, randomBytes } from 'node:crypto';
import {
  APICallError,
  extractReasoningMiddleware,
  type ModelMessage,
  streamText,
  type ToolSet,
  wrapLanguageModel,
} from 'ai';
import { parseJson } from '../../../base/files/files.ts';
import { nameSome } from '../../../base/text/text.ts';
import { amount, type Json, object, objects, text } from '../../shared/json.ts';
import { splitInput, type TokenCounts } from '../../shared/prices.ts';
import type { ProviderError } from '../../shared/provider-errors.ts';
import type { End, Endpoint } from './protocol.ts';
import { hasAttemptedCall, readWrittenCalls } from './written-calls.ts';

// The SDK would print its warnings on stdout, which is the channel to the runtime.
globalThis.AI_SDK_LOG_WARNINGS = false;

export interface Answer {
  text: string;
  /** `fault` is set for a call that names no tool of ours, or whose input is not JSON. */
  calls: { id: string; name: string; input: unknown; fault?: string }[];
  /** The answer stopped at its limit on tokens. */
  isCut: boolean;
  isFiltered: boolean;
  /** The model wrote something like a call, in its words or its thoughts, that could not be taken as one. */
  hasStrayCall?: boolean;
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

export interface Request {
  messages: ModelMessage[];
  maxOutputTokens: number;
  /** An earlier message was changed after it had been sent. */
  isEdited: boolean;
}

export type Model = (request: Request, draft: Draft) => Promise<Answer>;

async function connect({ provider, url: baseURL, model, key: apiKey }: Endpoint) {
  if (provider === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic({ baseURL, apiKey })(model);
  if (provider === 'openai') return (await import('@ai-sdk/openai')).createOpenAI({ baseURL, apiKey }).responses(model);
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ name: 'server', baseURL, apiKey, includeUsage: true })(model);
}

/** Anthropic caches up to each mark: the stable briefing for the next wake, and the conversation for the next request. */
const CACHE = { anthropic: { cacheControl: { type: 'ephemeral' } } };

const DROP_THINKING = { anthropic: { thinking: { blockBinding: { prefixMismatchBehavior: 'drop_block' } } } };

/** The answer of an open model, with the calls that it wrote as text made into real ones. */
function withWrittenCalls(answer: Answer, thoughts: string, tools: string[]): Answer {
  // Some templates open the thoughts in the prompt, so that only their end is in the answer.
  const [unopened = ''] = /^[\s\S]*?<\/think>(\n|$)/.exec(answer.text) ?? [];
  const said = answer.text.slice(unopened.length).trim();
  if (answer.calls.length > 0 || answer.isCut) return { ...answer, text: said };
  const written = readWrittenCalls(said);
  if (!written) return { ...answer, text: said, hasStrayCall: hasAttemptedCall(said || thoughts + unopened, tools) };
  const calls = written.calls.map((call) => ({
    ...call,
    id: `call_${randomBytes(6).toString('hex')}`,
    fault: tools.includes(call.name) ? undefined : `There is no tool ${call.name}. There are: ${tools.join(', ')}.`,
  }));
  const content = [
    ...(written.said ? [{ type: 'text', text: written.said } as const] : []),
    ...calls.map(({ id, name, input }) => ({ type: 'tool-call', toolCallId: id, toolName: name, input }) as const),
  ];
  return { ...answer, text: written.said, calls, messages: [{ role: 'assistant', content }] };
}

export async function openModel(endpoint: Endpoint, system: string, tools: ToolSet): Promise<Model> {
  const middleware = endpoint.isOpen ? [extractReasoningMiddleware({ tagName: 'think' })] : [];
  const model = wrapLanguageModel({ model: await connect(endpoint), middleware });
  // OpenAI caches by itself, and finds the cache by this key.
  const promptCacheKey = createHash('sha256').update(system).digest('hex').slice(0, 32);
  return async ({ messages, maxOutputTokens, isEdited }, draft) => {
    const result = streamText({
      model,
      instructions: { role: 'system', content: system, providerOptions: CACHE },
      messages: messages.map((each, index) =>
        index === messages.length - 1 ? { ...each, providerOptions: CACHE } : each,
      ),
      tools,
      maxOutputTokens,
      // The loop retries, so that each try passes the budget and a usage limit is not tried over and over.
      maxRetries: 0,
      providerOptions: {
        openai: { store: false, promptCacheKey },
        ...(isEdited && endpoint.bindsThinking && DROP_THINKING),
      },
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
    const answer = {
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
    return endpoint.isOpen ? withWrittenCalls(answer, step.reasoningText ?? '', Object.keys(tools)) : answer;
  };
}

/** The codes with which `fetch` says that a connection was lost. */
const LOST = /^(ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|\w+_TIMEOUT))$/;

function isLost(error: unknown): boolean {
  return error instanceof Error && (LOST.test(text(object(error).code)) || isLost(error.cause));
}

export function describeError(error: unknown): ProviderError {
  const message = (text(object(error).message) || String(error)).slice(0, 4000);
  const codesOf = ({ code, type, details }: Json) => [code, type, object(details).error_code].map(text).join(' ');
  if (!APICallError.isInstance(error)) return { message, code: codesOf(object(error)), isUnreached: isLost(error) };
  const code = codesOf(object(object(parseJson(error.responseBody ?? '')).error));
  const wait = amount(Number(error.responseHeaders?.['retry-after']) * 1000);
  const { statusCode: status, isRetryable } = error;
  return { message, status, code, wait, isUnreached: (!status && isRetryable) || isLost(error) };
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
