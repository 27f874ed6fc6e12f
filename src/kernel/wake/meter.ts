import { formatCount, formatDuration, formatUsd, KB, MINUTE, plural, SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { clip, clipMiddle } from '../../base/text/text.ts';
import type { WakeMeter } from '../api/operation.ts';
import type { Amounts } from '../budget/ledger.ts';
import type { Ending, EngineEvent } from '../records/events.ts';
import type { Progress, RunFolder } from '../records/run-folder.ts';
import { STOP_REASONS } from '../records/wake-facts.ts';

/**
 * How much is recorded of each type of event. The rest is only in the raw log. The limits are per type, so that a flood
 * of text cannot crowd out the commands. `speech` limits one `said` event, and `each` any other.
 */
const RECORDED = { events: 3000, characters: 512 * KB, each: 8 * KB, speech: 64 * KB };

/** At this share of its dollars, tokens or minutes a wake is warned. */
const WARNING_SHARE = 0.8;

/**
 * Enforces one running wake's reservation. The engine reports each event to `emit`. The meter records the events and
 * the cost in the wake's `RunFolder`, warns as the wake nears its dollars, tokens or minutes, and aborts `signal` when
 * it passes one or the owner asks it to stop. Operations see the meter as a `WakeMeter`.
 */
export class Meter implements WakeMeter {
  /** Why the engine was stopped, if it was. */
  stoppedBy: Ending | undefined;
  /** Called with the reason, again and again, while the wake is near one of its limits. */
  onNearLimit: ((why: string) => void) | undefined;
  readonly #stop = new AbortController();
  readonly #halt = new AbortController();
  readonly #elapsed: () => number;
  readonly #timer: NodeJS.Timeout;
  readonly #run: RunFolder;
  readonly #progress: Progress;
  readonly #limits: Amounts;
  readonly #onEvent: ((event: EngineEvent) => void) | undefined;
  readonly #recorded = new Map<EngineEvent['type'], { events: number; characters: number }>();
  readonly #outsideCost = { usd: 0, tokens: 0 };
  #setAside = { usd: 0, tokens: 0 };

  constructor(
    run: RunFolder,
    progress: Progress,
    limits: Amounts,
    watch?: (event: EngineEvent) => void,
    stopwatch = () => performance.now(),
  ) {
    const began = stopwatch();
    this.#elapsed = () => stopwatch() - began;
    this.#run = run;
    this.#progress = progress;
    this.#limits = limits;
    this.#onEvent = watch;
    // Short ticks, and not one long timer: Node fires a timer of over 24 days at once.
    this.#timer = setInterval(() => this.#tick(), SECOND / 2);
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /**
   * Aborts only when the owner stops the wake. A cap aborts just `signal`, which stops the engine and lets an operation
   * that has begun finish.
   */
  get halted(): AbortSignal {
    return this.#halt.signal;
  }

  stop(ending: Ending): void {
    this.stoppedBy ??= ending;
    this.#stop.abort();
  }

  #save(): void {
    this.#progress.elapsedMs = this.#elapsed();
    if (this.#run.trySave(this.#progress)) return;
    this.stop({ outcome: 'failed', reason: 'Its cost could not be recorded. Is the disk full?' });
  }

  #tick(): void {
    this.#save();
    this.#enforceCost();
    const allowed = this.#limits.minutes * MINUTE;
    if (this.#progress.elapsedMs >= allowed)
      this.stop({ outcome: 'timeout', reason: `It ran past ${formatDuration(allowed)}.` });
    if (!this.#run.isAskedToStop) return;
    this.stop({ outcome: 'interrupted', reason: STOP_REASONS.owner });
    this.#halt.abort();
  }

  /** Below zero once the wake has passed its dollars. */
  get usdLeft(): number {
    return this.#limits.usd - (this.#progress.usage.usd ?? 0) - this.#outsideCost.usd;
  }

  get left(): Omit<Amounts, 'wakes'> {
    const tokens = this.#limits.tokens - (this.#progress.usage.tokens ?? 0) - this.#outsideCost.tokens;
    return { usd: this.usdLeft, tokens, minutes: this.#limits.minutes - this.#progress.elapsedMs / MINUTE };
  }

  /**
   * Counts a cost from outside the engine. The limit is enforced at the next tick, so that the wake can still get its
   * reply.
   */
  book(usd: number, tokens = 0): void {
    this.#outsideCost.usd += usd;
    this.#outsideCost.tokens += tokens;
  }

  /**
   * Holds this much for a child wake, in place of what was held before. The amount is not spent yet, so it causes no
   * warning.
   */
  setAside({ usd, tokens }: Pick<Amounts, 'usd' | 'tokens'>): void {
    this.book(usd - this.#setAside.usd, tokens - this.#setAside.tokens);
    this.#setAside = { usd, tokens };
  }

  #enforceCost(): void {
    const { usd, tokens } = this.#limits;
    const passed = this.usdLeft < -1e-9 ? formatUsd(usd) : this.left.tokens < 0 && `${formatCount(tokens)} tokens`;
    if (passed) this.stop({ outcome: 'interrupted', reason: `It reached the ${passed} allowed for this wake.` });
    else this.#warn();
  }

  #warn(): void {
    const limits = this.#limits;
    const { usd, tokens, minutes } = this.left;
    const left = { usd: usd + this.#setAside.usd, tokens: tokens + this.#setAside.tokens, minutes };
    const near = (['usd', 'tokens', 'minutes'] as const).find(
      (name) => left[name] < (1 - WARNING_SHARE) * limits[name],
    );
    if (!near || left.minutes <= 0 || this.stoppedBy) return;
    const format = {
      usd: formatUsd,
      tokens: (count: number) => plural(count, 'token'),
      minutes: (count: number) => formatDuration(count * MINUTE),
    }[near];
    this.onNearLimit?.(
      `Only ${format(left[near])} of this wake's ${format(limits[near])} is left, and it is stopped at that limit.`,
    );
  }

  #recordUsage({ usage }: EngineEvent & { type: 'usage' }): void {
    this.#progress.usage = usage;
    this.#save();
    this.#enforceCost();
  }

  /** The event cut to size, or undefined once enough of its type has been kept. */
  #cutToSize(event: Exclude<EngineEvent, { type: 'usage' }>): EngineEvent | undefined {
    const used = this.#recorded.get(event.type) ?? { events: 0, characters: 0 };
    this.#recorded.set(event.type, used);
    if (used.events > RECORDED.events) return undefined;
    const text =
      event.type === 'ended'
        ? ''
        : clipMiddle(
            event.type === 'did' ? event.detail : event.text,
            RECORDED[event.type === 'said' ? 'speech' : 'each'],
          );
    used.characters += text.length;
    if (++used.events <= RECORDED.events && used.characters <= RECORDED.characters) {
      if (event.type === 'ended') return event;
      return event.type === 'did' ? { ...event, tool: clip(event.tool, 200), detail: text } : { ...event, text };
    }
    used.events = RECORDED.events + 1;
    return { type: 'note', text: 'The engine said more than a transcript takes. The end is in the raw log.' };
  }

  readonly emit = (event: EngineEvent): void => {
    if (event.type === 'usage') this.#recordUsage(event);
    const kept = event.type === 'usage' ? event : this.#cutToSize(event);
    if (!kept) return;
    try {
      if (kept.type !== 'usage') this.#run.record(kept);
      this.#onEvent?.(kept);
    } catch (error) {
      this.stop({ outcome: 'failed', reason: `Its progress could not be recorded: ${explain(error)}` });
    }
  };

  /**
   * Stores how the wake ended. The reason for a stop replaces only a failure: an engine that finished as it was being
   * stopped has still finished.
   */
  finish(ending: Ending): void {
    clearInterval(this.#timer);
    this.#progress.ending = ending.outcome === 'failed' ? (this.stoppedBy ?? ending) : ending;
    this.#save();
  }
}
