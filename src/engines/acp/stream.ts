import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { EngineEvent } from '../../kernel/records/events.ts';
import type { Settings } from '../../kernel/settings/table.ts';
import { amount, object, objects, text } from '../shared/json.ts';
import { OWN_SERVER } from '../shared/owner-tools.ts';
import { splitInput, UsageTally } from '../shared/prices.ts';

const LONGEST_MESSAGE = 64_000;
const OPEN_CALLS = 200;

type Call = Pick<ToolCallUpdate, 'title' | 'kind' | 'rawInput'> & { server?: string; isTold?: boolean };

/** Turns an agent's updates into events and a running cost. */
export class AcpStream {
  readonly #emit: (event: EngineEvent) => void;
  readonly #servers: string[];
  readonly #calls = new Map<string, Call>();
  #message = '';
  /** Set for Gemini CLI, whose `used` is the size of each request, and whose answers have their true totals. */
  readonly #tally: UsageTally | undefined;
  #unbilled = { requests: 0, tokens: 0 };
  #hasAnswered = false;

  constructor(emit: (event: EngineEvent) => void, servers: string[], prices: Settings['prices'] | undefined) {
    this.#emit = emit;
    this.#servers = servers;
    this.#tally = prices && new UsageTally(prices, emit);
  }

  read(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk') {
      if (update.content.type === 'text') this.#message += update.content.text;
      if (this.#message.length > LONGEST_MESSAGE) this.flush();
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.readCall(update, update.status !== 'pending' && Boolean(update.status));
    } else if (update.sessionUpdate === 'usage_update') this.#count(amount(update.used), update.cost);
  }

  /** A tool call is reported once it runs, since only then are its arguments known. */
  readCall({ toolCallId: id, title, kind, rawInput, status }: ToolCallUpdate, isRunning: boolean): void {
    this.flush();
    this.#hasAnswered = true;
    const old = this.#calls.get(id);
    const server = this.#servers.find((name) =>
      [id, title].some((each) => new RegExp(`^(mcp_+)?${name}_`).test(each ?? '')),
    );
    const call = { ...old, ...(title && { title }), ...(kind && { kind }), ...(server && { server }) };
    if (rawInput) call.rawInput = rawInput;
    this.#calls.set(id, call);
    if (this.#calls.size > OPEN_CALLS) this.#calls.delete(this.#calls.keys().next().value ?? '');
    // The runtime records calls to its own tools itself, with its answer.
    if (call.server === OWN_SERVER || !isRunning) return;
    const acts = call.kind === 'execute' || Boolean(call.server);
    if (!call.isTold) this.#emit({ type: 'did', ...describe(id, call), ...(acts && { acts, id: id.slice(-100) }) });
    call.isTold = true;
    if (acts && (status === 'completed' || status === 'failed'))
      this.#emit({ type: 'ended', id: id.slice(-100), failed: status === 'failed' });
  }

  flush(): void {
    if (this.#message === '') return;
    this.#hasAnswered = true;
    this.#emit({ type: 'said', text: this.#message });
    this.#message = '';
  }

  #count(used: number, cost: { amount: number; currency: string } | null | undefined): void {
    if (this.#tally) {
      this.#unbilled = { requests: this.#unbilled.requests + 1, tokens: this.#unbilled.tokens + used };
      this.#emit({ type: 'usage', usage: { usd: null, tokens: this.#tally.usage.tokens + this.#unbilled.tokens } });
    } else if (cost?.currency === 'USD' && amount(cost.amount) > 0) {
      this.#emit({ type: 'usage', usage: { usd: cost.amount, tokens: null } });
    }
  }

  /** Counts the usage in the answer to a prompt. */
  readAnswer(answer: unknown): void {
    this.flush();
    const { usage, _meta } = object(answer);
    const all = object(usage);
    const models = objects(object(object(_meta).quota).model_usage);
    if (!this.#tally || !amount(all.inputTokens) || models.length === 0) return;
    for (const { model, token_count } of models) {
      const input = amount(object(token_count).input_tokens);
      const output = amount(object(token_count).output_tokens);
      const share = (total: unknown) => Math.round((amount(total) * input) / amount(all.inputTokens));
      const counts = splitInput(input, share(all.cachedReadTokens), 0, output + share(all.thoughtTokens));
      this.#tally.add(text(model).slice(0, 100), counts, Math.max(1, share(this.#unbilled.requests)));
    }
    this.#unbilled = { requests: 0, tokens: 0 };
  }

  /** For a session that was refused, or left, before the model had answered once. */
  closeUnused(): void {
    this.flush();
    if (!this.#hasAnswered && this.#unbilled.requests === 0)
      this.#emit({ type: 'usage', usage: { usd: 0, tokens: 0 } });
  }
}

/** Describes a tool call by the names that the other engines use, so that a note's origin knows what came from outside. */
function describe(id: string, { kind, title, rawInput, server }: Call): { tool: string; detail: string } {
  const input = object(rawInput);
  const detail = text(input.command) || text(input.filePath) || (title ?? '');
  if (server) return { tool: `mcp__${server}`, detail: `${title ?? ''} ${rawInput ? JSON.stringify(rawInput) : ''}` };
  if (kind === 'fetch' || /web_?search/i.test(`${id} ${title}`)) return { tool: 'Web', detail };
  return {
    tool: kind === 'execute' ? 'Shell' : (kind ?? 'other').replace(/^./, (first) => first.toUpperCase()),
    detail,
  };
}
