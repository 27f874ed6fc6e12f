import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { oneLine } from '../../base/text/text.ts';
import { emitter, type Job } from '../../kernel/api/engine.ts';
import { causeOf, type ProviderError, RETRY_WINDOW } from './provider-errors.ts';

const LONGEST_PAUSE = 30 * SECOND;
/**
 * For a server that has not been reached in this wake, whose address may be wrong, and for an owner who waits in a
 * talk.
 */
const BRIEF = 10 * SECOND;
/** A try that begins this close to the timeout would only be cut off. */
const LAST_TRY = 5 * SECOND;

/** Decides how long a wake waits for a model's server that has a passing fault, so that its context is not lost. */
export class RetryPolicy {
  readonly #job: Job;
  #fault: { since: number; tries: number } | undefined;
  #hasReached = false;
  #hasTold = false;

  constructor(job: Job) {
    this.#job = job;
  }

  /** The model has answered, so the next fault is a new one. */
  reset(): void {
    this.#fault = undefined;
    this.#hasReached = true;
  }

  /** Whether another try is worth making after this pause. */
  allows(error: ProviderError, pause: number): boolean {
    const job = this.#job;
    this.#fault ??= { since: performance.now(), tries: 0 };
    this.#fault.tries++;
    this.#hasReached ||= !error.isUnreached;
    const most = job.conversation || !this.#hasReached ? BRIEF : RETRY_WINDOW;
    const isSpent = performance.now() - this.#fault.since > most || pause > most;
    if (isSpent || pause + LAST_TRY > job.left().minutes * MINUTE) {
      // In a talk, the owner may ask for another round.
      this.#fault = undefined;
      return false;
    }
    const text = `The model's server had a fault, so it is tried again for up to ${formatDuration(most)}`;
    if (!this.#hasTold) emitter(job)({ type: 'note', text: `${text}: ${oneLine(error.message, 200)}` });
    this.#hasTold = true;
    return true;
  }

  /** Waits, if the fault may pass. Resolves to whether to try again. */
  async waitToRetry(error: ProviderError): Promise<boolean> {
    const pause = Math.max(error.wait ?? 0, Math.min(LONGEST_PAUSE, (SECOND / 2) * 2 ** (this.#fault?.tries ?? 0)));
    if (causeOf(error) !== 'passing' || !this.allows(error, pause)) return false;
    return sleep(pause, true, { signal: this.#job.signal }).catch(() => false);
  }
}
