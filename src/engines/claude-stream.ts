import { UNKNOWN_USAGE, type Usage } from '../budget/ledger.ts';
import { parseJson } from '../home/files.ts';
import type { Failure } from './claude-failure.ts';
import type { EngineEvent } from './engine.ts';
import { listPrice, type TokenCounts, totalTokens } from './prices.ts';

export const MCP_SERVER = 'selfsame';

/** An engine may print anything, so every field is read through these and none is trusted to have its type. */
type Json = Record<string, unknown>;
const object = (value: unknown): Json => (typeof value === 'object' && value !== null ? (value as Json) : {});
const objects = (value: unknown): Json[] => (Array.isArray(value) ? value.map(object) : []);
const text = (value: unknown): string => (typeof value === 'string' ? value : '');
const amount = (value: unknown): number => (typeof value === 'number' && value > 0 && value < 1e15 ? value : 0);

/** A count only ever rises, so a repeated or partial report of one request cannot lower it. */
function countsOf(usage: Json, known?: TokenCounts): TokenCounts {
  const most = (value: unknown, old = 0) => Math.max(amount(value), old);
  return {
    input: most(usage.input_tokens, known?.input),
    cacheWrite: most(usage.cache_creation_input_tokens, known?.cacheWrite),
    cacheWriteHour: most(object(usage.cache_creation).ephemeral_1h_input_tokens, known?.cacheWriteHour),
    cacheRead: most(usage.cache_read_input_tokens, known?.cacheRead),
    output: most(usage.output_tokens, known?.output),
  };
}

/** How many requests are remembered, to tell a repeated report from a new one. */
const REMEMBERED = 200;

/** Turns Claude Code's `stream-json` output into events, a running cost and an ending. */
export class ClaudeStream {
  /** Set by the final event: null for success. */
  result: Failure | null | undefined;
  readonly #emit: (event: EngineEvent) => void;
  readonly #requests = new Map<string, { model: string; counts: TokenCounts; usd: number }>();
  #current = '';
  #tokens = 0;
  #usd: number | null = 0;
  #error: Omit<Failure, 'text'> = {};

  constructor(emit: (event: EngineEvent) => void) {
    this.#emit = emit;
  }

  read(line: string): void {
    if (!line.startsWith('{')) return;
    const event = object(parseJson(line));
    if (event.type === 'assistant') this.#assistant(event);
    else if (event.type === 'stream_event') this.#partial(event);
    else if (event.type === 'result') this.#finish(event);
    else if (event.type === 'rate_limit_event') {
      const { status, resetsAt } = object(event.rate_limit_info);
      this.#error.rejected = status === 'rejected' ? { until: amount(resetsAt) * 1000 || undefined } : undefined;
    } else if (event.type === 'system' && event.subtype === 'init') {
      for (const server of objects(event.mcp_servers).filter(({ status }) => status === 'failed')) {
        this.#emit({ type: 'note', text: `The MCP server ${text(server.name)} did not start.` });
      }
    }
  }

  #assistant(event: Json): void {
    const message = object(event.message);
    if (message.model === '<synthetic>' || event.error) {
      this.#error.code = text(event.error);
      return;
    }
    this.#count(text(message.id), object(message.usage), text(message.model));
    for (const block of objects(message.content)) {
      if (block.type === 'text') this.#emit({ type: 'said', text: text(block.text) });
      // The runtime records calls to its own tools itself, with its answer.
      if (block.type !== 'tool_use' || text(block.name).startsWith(`mcp__${MCP_SERVER}__`)) continue;
      const input = object(block.input);
      const detail = [input.command, input.file_path, input.pattern, input.url, input.query].map(text).find(Boolean);
      this.#emit({ type: 'did', tool: text(block.name), detail: detail ?? '' });
    }
  }

  /** Only these carry the true count of output tokens while the run is live. */
  #partial(outer: Json): void {
    const event = object(outer.event);
    if (event.type === 'message_start') {
      const message = object(event.message);
      this.#current = text(message.id);
      this.#count(this.#current, object(message.usage), text(message.model));
    }
    if (event.type === 'message_delta')
      this.#count(text(outer.api_message_id) || this.#current, object(event.usage), '');
  }

  #count(id: string, usage: Json, reportedModel: string): void {
    const key = id.slice(0, 100);
    const known = this.#requests.get(key);
    const counts = countsOf(usage, known?.counts);
    const added = totalTokens(counts) - (known ? totalTokens(known.counts) : 0);
    if (added === 0 || this.result !== undefined) return;
    const model = known?.model || reportedModel.slice(0, 100);
    const usd = listPrice(model, counts);
    this.#tokens += added;
    this.#usd = usd === null || this.#usd === null ? null : this.#usd + usd - (known?.usd ?? 0);
    this.#requests.set(key, { model, counts, usd: usd ?? 0 });
    if (this.#requests.size > REMEMBERED) this.#requests.delete(this.#requests.keys().next().value ?? '');
    this.#emit({ type: 'usage', usage: { usd: this.#usd, tokens: this.#tokens } });
  }

  /** `usage` misses the last request of a stopped run, so the largest of the three counts is the true one. */
  #finalUsage(event: Json): Usage {
    const models = Object.values(object(event.modelUsage)).map(object);
    const fields = ['inputTokens', 'outputTokens', 'cacheReadInputTokens', 'cacheCreationInputTokens'];
    const byModel = models.reduce((sum, model) => fields.reduce((all, field) => all + amount(model[field]), sum), 0);
    const tokens = Math.max(byModel, totalTokens(countsOf(object(event.usage))), this.#tokens);
    const usd = Math.max(amount(event.total_cost_usd), this.#usd ?? 0);
    if (tokens === 0 && event.total_cost_usd === undefined) return UNKNOWN_USAGE;
    // Tokens are never free: a cost of zero beside them is a cost that was not reported.
    return { usd: usd === 0 && tokens > 0 ? null : usd, tokens };
  }

  #finish(event: Json): void {
    if (this.result !== undefined) return;
    this.#emit({ type: 'usage', usage: this.#finalUsage(event) });
    if (Object.values(object(event.modelUsage)).some((model) => object(model).costBasis === 'unknown')) {
      this.#emit({
        type: 'note',
        text: "Claude Code has no price for this model, so the cost is its default model's.",
      });
    }
    const denied = new Set(objects(event.permission_denials).map((denial) => text(denial.tool_name)));
    if (denied.size > 0)
      this.#emit({ type: 'note', text: `Claude Code denied these tools: ${[...denied].join(', ')}.` });

    // An API error still has the subtype `success`.
    if (event.is_error !== true && event.subtype === 'success') this.result = null;
    else {
      const errors = Array.isArray(event.errors) ? event.errors.map(text).join('; ') : '';
      const outOfBudget = event.subtype === 'error_max_budget_usd';
      this.result = {
        ...this.#error,
        status: amount(event.api_error_status),
        terminalReason: outOfBudget ? 'budget_exhausted' : text(event.terminal_reason),
        text: (text(event.result) || errors).slice(0, 4000),
      };
    }
  }
}
