import { UNKNOWN_USAGE } from '../../kernel/budget/ledger.ts';
import type { EngineEvent } from '../../kernel/records/events.ts';
import type { Settings } from '../../kernel/settings/table.ts';
import { amount, type Json, object, objects, text } from '../shared/json.ts';
import { OWN_SERVER } from '../shared/owner-tools.ts';
import { splitInput, type TokenCounts, totalTokens, UsageTally } from '../shared/prices.ts';
import { type Codes, codesIn } from './failure.ts';

function countsOf(usage: Json): TokenCounts {
  const cacheRead = amount(usage.cached_input_tokens);
  const cacheWrite = amount(usage.cache_write_input_tokens);
  return splitInput(amount(usage.input_tokens), cacheRead, cacheWrite, amount(usage.output_tokens));
}

/** The output of `exec` and the session's record name the same item as `file_change` and `FileChange`. */
const typeOf = (item: Json) => text(item.type).replaceAll('_', '').toLowerCase();

/** A step that may change something outside the home. The runtime records calls to its own tools itself. */
function actOf(item: Json): { tool: string; detail: string } | undefined {
  if (typeOf(item) === 'commandexecution')
    return { tool: 'Shell', detail: text(Array.isArray(item.command) ? item.command.at(-1) : item.command) };
  if (typeOf(item) !== 'mcptoolcall' || item.server === OWN_SERVER) return undefined;
  return { tool: `mcp__${text(item.server)}__${text(item.tool)}`, detail: JSON.stringify(item.arguments ?? {}) };
}

function wordsOf(item: Json): string {
  const parts = objects(item.content).map((part) => text(part.text));
  return text(item.text) || parts.join('');
}

/**
 * Turns what Codex writes into events, a running cost and an ending. Its output has no usage until the end, and none
 * after a failure, but its session's record has a line for each response as soon as that is complete.
 */
export class CodexStream {
  /** Set by the final event: null for success, or else what its error channel said. */
  failure: string | null | undefined;
  codes: Codes = {};
  thread = '';
  /** Items are numbered afresh each time that the session is resumed. */
  #turns = 0;
  readonly #model: string;
  readonly #prices: Settings['prices'];
  readonly #emit: (event: EngineEvent) => void;
  #tally: UsageTally;
  readonly #begun = new Set<string>();
  #hasAnswered = false;

  constructor(model: string, prices: Settings['prices'], emit: (event: EngineEvent) => void) {
    this.#model = model;
    this.#prices = prices;
    this.#emit = emit;
    this.#tally = new UsageTally(prices, emit);
  }

  /** A line of `exec --json`. An `error` may be a mere retry; only `turn.failed` is final. */
  readOutput(event: Json): void {
    if (event.type === 'thread.started') this.thread = text(event.thread_id);
    else if (event.type === 'item.started') this.#begin(object(event.item));
    else if (event.type === 'item.completed') this.#complete(object(event.item));
    else if (event.type === 'turn.failed') this.failure = text(object(event.error).message).slice(0, 4000);
    else if (event.type === 'turn.completed') {
      this.failure = null;
      const counts = countsOf(object(event.usage));
      if (totalTokens(counts) <= this.#tally.usage.tokens) return;
      this.#tally = new UsageTally(this.#prices, this.#emit);
      this.#tally.add(this.#model, counts);
    }
  }

  /** A line of the session's record. A talk has no other output, so its steps are taken from here too. */
  readRecord({ type, payload }: Json, withSteps: boolean): void {
    const body = object(payload);
    if (type === 'event_msg') Object.assign(this.codes, codesIn(body));
    if (type === 'token_usage_record' && this.failure !== null)
      this.#tally.add(text(body.model).slice(0, 100) || this.#model, countsOf(object(body.usage)));
    else if (withSteps && type === 'event_msg' && body.type === 'item_completed') this.#complete(object(body.item));
  }

  get tokens(): number {
    return this.#tally.usage.tokens;
  }

  /** Forgets a turn that failed, before the session is resumed. */
  reopen(): void {
    this.failure = undefined;
    this.codes = {};
    this.#turns++;
  }

  #idOf(item: Json): string {
    return `${this.#turns} ${text(item.id).slice(0, 100)}`;
  }

  /** A model that answered was not free, although no record says so. */
  close(): void {
    if (this.#hasAnswered && this.#tally.usage.tokens === 0) this.#emit({ type: 'usage', usage: UNKNOWN_USAGE });
    else this.#tally.report();
  }

  #begin(item: Json): void {
    const id = this.#idOf(item);
    const act = actOf(item);
    if (!act || this.#begun.has(id)) return;
    this.#hasAnswered = true;
    this.#begun.add(id);
    this.#emit({ type: 'did', ...act, acts: true, id });
  }

  #complete(item: Json): void {
    const id = this.#idOf(item);
    const type = typeOf(item);
    this.#begin(item);
    if (this.#begun.delete(id)) this.#emit({ type: 'ended', id, failed: item.status !== 'completed' });
    else if (type === 'usermessage') this.#emit({ type: 'heard', text: wordsOf(item) });
    else if (type === 'websearch') this.#emit({ type: 'did', tool: 'WebSearch', detail: text(item.query) });
    else if (type === 'agentmessage') {
      this.#hasAnswered = true;
      this.#emit({ type: 'said', text: wordsOf(item) });
    } else if (type === 'filechange') {
      const { changes } = item;
      const paths = Array.isArray(changes)
        ? objects(changes).map(({ path }) => text(path))
        : Object.keys(object(changes));
      this.#emit({ type: 'did', tool: 'Edit', detail: paths.join(', ') });
    }
  }
}
