import type { Amounts } from '../budget/ledger.ts';
import type { Ending, EngineEvent } from '../engines/engine.ts';
import { formatCount, formatDuration, formatUsd, KB, MINUTE, SECOND } from '../home/quantity.ts';
import { explain } from '../home/refusal.ts';
import { clip } from '../home/text.ts';
import type { Progress, RunFolder } from './run-folder.ts';

/** Beyond this, what an engine says is in the raw log only. */
const RECORDED = { events: 3000, characters: 512 * KB, each: 8 * KB };

/** Watches a running engine: records what it does, keeps its cost on disk, and stops it at its limits. */
export class Meter {
  /** Why the engine was stopped, if it was. */
  stoppedBy: Ending | undefined;
  readonly #stop = new AbortController();
  readonly #began = performance.now();
  readonly #timer: NodeJS.Timeout;
  readonly #run: RunFolder;
  readonly #progress: Progress;
  readonly #limits: Amounts;
  readonly #watch: ((event: EngineEvent) => void) | undefined;
  #events = 0;
  #characters = 0;

  constructor(run: RunFolder, progress: Progress, limits: Amounts, watch?: (event: EngineEvent) => void) {
    this.#run = run;
    this.#progress = progress;
    this.#limits = limits;
    this.#watch = watch;
    // Short ticks against a deadline, not one long timer, which Node fires at once past 24 days.
    this.#timer = setInterval(() => this.#tick(), SECOND / 2);
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  stop(ending: Ending): void {
    this.stoppedBy ??= ending;
    this.#stop.abort();
  }

  #save(): void {
    this.#progress.elapsedMs = performance.now() - this.#began;
    if (this.#run.trySave(this.#progress)) return;
    this.stop({ outcome: 'failed', reason: 'Its cost could not be recorded. Is the disk full?' });
  }

  #tick(): void {
    this.#save();
    const allowed = this.#limits.minutes * MINUTE;
    if (this.#progress.elapsedMs >= allowed)
      this.stop({ outcome: 'timeout', reason: `It ran past ${formatDuration(allowed)}.` });
    if (this.#run.isAskedToStop) this.stop({ outcome: 'interrupted', reason: 'The owner stopped it.' });
  }

  #spend({ usage }: EngineEvent & { type: 'usage' }): void {
    this.#progress.usage = usage;
    this.#save();
    const { usd, tokens } = this.#limits;
    const passed =
      (usage.usd ?? 0) > usd ? formatUsd(usd) : (usage.tokens ?? 0) > tokens && `${formatCount(tokens)} tokens`;
    if (passed) this.stop({ outcome: 'interrupted', reason: `It reached the ${passed} allowed for this wake.` });
  }

  /** The event cut to size, or undefined once enough has been kept. */
  #bounded(event: Exclude<EngineEvent, { type: 'usage' }>): EngineEvent | undefined {
    if (this.#events > RECORDED.events) return undefined;
    const text = clip(event.type === 'did' ? event.detail : event.text, RECORDED.each);
    this.#characters += text.length;
    if (++this.#events <= RECORDED.events && this.#characters <= RECORDED.characters) {
      return event.type === 'did' ? { ...event, tool: clip(event.tool, 200), detail: text } : { ...event, text };
    }
    this.#events = RECORDED.events + 1;
    return { type: 'note', text: 'The engine said more than a transcript takes. The end is in the raw log.' };
  }

  readonly emit = (event: EngineEvent): void => {
    if (event.type === 'usage') this.#spend(event);
    const kept = event.type === 'usage' ? event : this.#bounded(event);
    if (!kept) return;
    try {
      if (kept.type !== 'usage') this.#run.record(kept);
      this.#watch?.(kept);
    } catch (error) {
      this.stop({ outcome: 'failed', reason: `Its progress could not be recorded: ${explain(error)}` });
    }
  };

  /** An engine that finished as it was being stopped has still finished. */
  finish(ending: Ending): void {
    clearInterval(this.#timer);
    this.#progress.ending = ending.outcome === 'failed' ? (this.stoppedBy ?? ending) : ending;
    this.#save();
  }
}
