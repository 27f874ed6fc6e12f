import { setTimeout as sleep } from 'node:timers/promises';
import { type Signer, signerFor } from '../../base/git/signing.ts';
import { formatDuration, HOUR, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { pause } from '../../base/time/pause.ts';
import type { Condition } from '../../features/alerts/health.ts';
import { callAddress } from '../../features/alerts/notify.ts';
import { logPrinter } from '../../features/scheduler/report.ts';
import type { Feature } from '../../kernel/api/feature.ts';
import { withFeature } from '../../kernel/api/feature.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { type PendingLaunch, SHARED_CAPS } from '../../kernel/api/shared-caps.ts';
import type { Home, Runtime } from '../../kernel/home/home.ts';
import { doubling } from '../../kernel/records/outages.ts';
import { readAgentReport } from './agent-report.ts';
import { extendVisit, type Pickup, recordFailedVisit, recordOtherHolder, recordVisit } from './agents-table.ts';
import { bookCharges, CapReached, chargesOf, nextDay, reserveUnderCap } from './cap.ts';
import { checkOut } from './copy.ts';
import type { CopyCache } from './copy-cache.ts';
import { DATABASE_URL, type Database, type Session } from './database.ts';
import { conclude, doWhatIsDue } from './due-work.ts';
import { importSecrets, requireKey } from './keys.ts';
import { currentHolder, readRemoteState, requireFleetLease, strayCommits } from './remote-state.ts';
import { LeaseLost, WorkerLease } from './worker-lease.ts';

const FIRST_RETRY = 2 * SECOND;
/** How long a worker keeps trying to publish a result while the remote cannot be reached. */
const DELIVERY = HOUR;

/** What all the visits of one worker process share. */
export interface WorkerContext {
  database: Database;
  cache: CopyCache;
  runtime: Runtime;
  /** How long a lease lasts after each renewal. */
  leaseDuration: number;
  /** The longest gap between two visits to one agent. */
  lookInterval: number;
  /** Stops a running wake. Its work so far is still published. */
  stop: AbortSignal;
  say(line: string): void;
}

/** How a visit ended. `held`: another worker has the lease. `stale`: this worker lost the lease during the visit. */
export type VisitResult = 'done' | 'held' | 'stale' | 'failed';

/**
 * One worker's turn at one agent. A visit opens the cached copy, takes and renews a `WorkerLease`, runs `doWhatIsDue`,
 * and records in the database when the agent is next due. `Worker` starts one for each agent that it picks up.
 */
export class Visit {
  readonly #workerContext: WorkerContext;
  readonly #pickup: Pickup;
  /** Gives this visit's place to another agent. Called once the visit is only waiting to retry. */
  readonly #freePlace: () => void;
  readonly #leaseFailure = new AbortController();
  #lease: WorkerLease | undefined;
  #capRefusal: Refusal | undefined;

  constructor(workerContext: WorkerContext, pickup: Pickup, freePlace: () => void) {
    this.#workerContext = workerContext;
    this.#pickup = pickup;
    this.#freePlace = freePlace;
  }

  #say(line: string): void {
    this.#workerContext.say(`${this.#pickup.name}: ${line}`);
  }

  #retryAt(now: number): number {
    const { lookInterval } = this.#workerContext;
    return now + doubling(Math.min(FIRST_RETRY, lookInterval), this.#pickup.tries + 1, lookInterval);
  }

  /** Retries `work` with back-off, until `patience` has passed or `isWorthIt` rejects the error. */
  async #retry<T>(work: () => Promise<T>, patience: number, isWorthIt: (error: unknown) => boolean): Promise<T> {
    const { stop } = this.#workerContext;
    const deadline = performance.now() + patience;
    for (let tries = 1; ; tries++) {
      try {
        return await work();
      } catch (error) {
        if (!isWorthIt(error) || stop.aborted || performance.now() > deadline) throw error;
        if (tries === 1) this.#say(`${explain(error)} It tries again for up to ${formatDuration(patience)}.`);
        this.#freePlace();
        await pause(doubling(SECOND / 2, tries, MINUTE), stop);
      }
    }
  }

  /**
   * Writes to the database, with retries. If they all fail, the timer job that was set at the pick-up brings the next
   * worker.
   */
  async #writeToDatabase(work: (session: Session, now: number) => Promise<void>): Promise<void> {
    const { database, runtime, leaseDuration } = this.#workerContext;
    const attempt = () => database.transaction((session) => work(session, runtime.now()));
    await this.#retry(attempt, leaseDuration, () => true).catch(() => {});
  }

  /**
   * Keeps renewing the lease in git and postponing the timer job, and returns a function that stops both. While either
   * works, no other worker comes. If neither has worked for as long as a lease lasts, another may have come, so the
   * engine is stopped.
   */
  #startRenewing(): () => void {
    const { database, runtime, leaseDuration } = this.#workerContext;
    const over = new AbortController();
    let lastSure = runtime.now();
    const repeat = async (renew: (now: number) => Promise<boolean | undefined> | undefined) => {
      while (await sleep(leaseDuration / 3, true, { signal: over.signal }).catch(() => false)) {
        const now = runtime.now();
        if (await renew(now)?.catch(() => false)) lastSure = Math.max(lastSure, now);
        else if (
          now - lastSure > leaseDuration &&
          this.#lease?.isHeld &&
          now > Date.parse(this.#lease.record.holder?.until ?? '')
        )
          this.#leaseFailure.abort(new Refusal('Neither the remote nor the database could renew the lease.'));
      }
    };
    void repeat((now) => database.transaction((session) => extendVisit(session, this.#pickup, now + leaseDuration)));
    void repeat(() => this.#lease?.renew());
    return () => over.abort();
  }

  /** The fleet's cap, as a feature of each home that this worker opens. */
  get #sharedCap(): Feature {
    const admitHere = (home: Home, launch: PendingLaunch) =>
      reserveUnderCap(this.#workerContext.database, this.#pickup.name, home.now(), launch).catch((error) => {
        this.#capRefusal = error;
        throw error;
      });
    return { name: "the fleet's cap", provides: [SHARED_CAPS.provide(admitHere)] };
  }

  #jobContextOf(home: Home): JobContext {
    const { stop } = this.#workerContext;
    const say = (line: string) => this.#say(home.secrets().redact(line));
    const watch = logPrinter(home, say);
    return { home, signal: AbortSignal.any([stop, this.#leaseFailure.signal]), say, watch };
  }

  async #recordOutcome(
    { home }: JobContext,
    lease: WorkerLease,
    conditions: Condition[],
    couldStart: boolean,
  ): Promise<void> {
    const report = readAgentReport(home, lease.record.epoch, conditions);
    const charges = chargesOf(home);
    if (!couldStart) report.seen.putOff = this.#capRefusal?.message ?? 'What was due could not start.';
    if (report.seen.problems.length === 0)
      await callAddress(home, 'alerts.deadman').catch((error) => this.#say(explain(error)));
    await this.#writeToDatabase(async (session, now) => {
      const retry = Math.min(this.#retryAt(now), this.#capRefusal instanceof CapReached ? nextDay(now) : Infinity);
      const at = couldStart ? Math.min(report.wantedAt ?? Infinity, now + this.#workerContext.lookInterval) : retry;
      await recordVisit(session, this.#pickup, report, at, now);
      await bookCharges(session, this.#pickup.name, charges);
    });
  }

  async #visit(): Promise<VisitResult> {
    const { cache, leaseDuration, stop } = this.#workerContext;
    const { name, remote, worker } = this.#pickup;
    const key = requireKey(this.#workerContext.runtime, name);
    const signer = signerFor(key) as Signer;
    const runtime: Runtime = {
      ...withFeature(this.#workerContext.runtime, this.#sharedCap),
      env: { ...this.#workerContext.runtime.env, [DATABASE_URL]: undefined },
    };
    const home = await cache.open({ name, remote }, key, runtime);

    const found = requireFleetLease(await readRemoteState(home, remote, stop), remote, name, signer.publicKey);
    const { record, refs } = found;
    const holder = currentHolder(record, home.now());
    if (holder) {
      await this.#writeToDatabase((session) =>
        recordOtherHolder(session, this.#pickup, holder.worker, Date.parse(holder.until)),
      );
      return 'held';
    }
    if (refs.get(record.branch) !== record.tip) throw strayCommits(remote, name);
    if (record.holder) this.#say(`The lease of ${record.holder.worker} has run out, in epoch ${record.epoch}.`);
    await checkOut(home, record.branch, record.tip);
    importSecrets(home, name);

    const onTrouble = (error: unknown) => this.#leaseFailure.abort(error);
    const lease = new WorkerLease(home, found, { remote, worker, signer, duration: leaseDuration, onTrouble });
    this.#lease = runtime.lease = lease;
    const context = this.#jobContextOf(home);
    const outcome = await doWhatIsDue(context, lease, found).then(
      (couldStart) => ({ couldStart }),
      (fault: unknown) => ({ fault }),
    );
    // Until the lease is taken nothing has happened that could not simply be done again.
    if (!lease.isHeld) this.#leaseFailure.signal.throwIfAborted();
    if (!lease.isHeld && 'fault' in outcome) throw outcome.fault;

    const isWorthIt = (error: unknown) => lease.isHeld && !lease.isLost && error instanceof Refusal;
    const conditions = await this.#retry(() => conclude(context, lease), DELIVERY, isWorthIt);
    if ('fault' in outcome) throw outcome.fault;
    await this.#recordOutcome(context, lease, conditions, outcome.couldStart || stop.aborted);
    return 'done';
  }

  /** Never throws: a failure is logged, recorded and retried later. */
  async run(): Promise<VisitResult> {
    const stopRenewing = this.#startRenewing();
    try {
      return await this.#visit();
    } catch (error) {
      if (error instanceof LeaseLost) {
        this.#say(`${error.message} What this worker had not published is refused, and nothing of it is sent.`);
        return 'stale';
      }
      const cause = oneLine(explain(error), 500);
      const retry = this.#workerContext.stop.aborted ? 0 : this.#retryAt(0);
      this.#say(`The visit failed, and is tried again in ${formatDuration(retry)}: ${cause}`);
      await this.#writeToDatabase((session, now) => recordFailedVisit(session, this.#pickup, cause, now + retry, now));
      return 'failed';
    } finally {
      stopRenewing();
    }
  }
}
