// Everything around a visit: the copy, the lease and its renewal, retries, and telling the database how it went.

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
import type { Cache } from './cache.ts';
import { admit, book, CapReached, chargesOf, nextDay } from './cap.ts';
import { checkOut } from './copy.ts';
import { DATABASE_URL, type Database, type Session } from './database.ts';
import { Hold, LeaseLost } from './hold.ts';
import { importSecrets, requireKey } from './keys.ts';
import { type Call, fail, leave, standBack, stayUntil } from './roster.ts';
import { standingOf } from './standing.ts';
import { heldBy, requireEnlisted, strayCommits, survey } from './survey.ts';
import { conclude, doWhatIsDue } from './visit.ts';

const FIRST_RETRY = 2 * SECOND;
/** For so long a worker tries to deliver a result to a remote that is away. */
const DELIVERY = HOUR;

export interface Post {
  database: Database;
  cache: Cache;
  runtime: Runtime;
  /** How long a lease lasts, and the longest gap between two looks at one agent. */
  lease: number;
  look: number;
  /** Stops a running wake. Its work so far is still published. */
  stop: AbortSignal;
  say(line: string): void;
}

export type Result = 'done' | 'held' | 'stale' | 'failed';

export class Attendant {
  readonly #post: Post;
  readonly #call: Call;
  /** It only waits from here on, so another agent can have its place. */
  readonly #stepAside: () => void;
  readonly #trouble = new AbortController();
  #hold: Hold | undefined;
  #putOff: Refusal | undefined;

  constructor(post: Post, call: Call, stepAside: () => void) {
    this.#post = post;
    this.#call = call;
    this.#stepAside = stepAside;
  }

  #say(line: string): void {
    this.#post.say(`${this.#call.name}: ${line}`);
  }

  #retryAt(now: number): number {
    return now + doubling(Math.min(FIRST_RETRY, this.#post.look), this.#call.tries + 1, this.#post.look);
  }

  /** With back-off, for as long as `isWorthIt`. */
  async #insist<T>(work: () => Promise<T>, patience: number, isWorthIt: (error: unknown) => boolean): Promise<T> {
    const { stop } = this.#post;
    const deadline = performance.now() + patience;
    for (let tries = 1; ; tries++) {
      try {
        return await work();
      } catch (error) {
        if (!isWorthIt(error) || stop.aborted || performance.now() > deadline) throw error;
        if (tries === 1) this.#say(`${explain(error)} It tries again for up to ${formatDuration(patience)}.`);
        this.#stepAside();
        await pause(doubling(SECOND / 2, tries, MINUTE), stop);
      }
    }
  }

  /** If the database stays away, the bell that was set at the pick-up rings instead. */
  async #report(work: (session: Session, now: number) => Promise<void>): Promise<void> {
    const { database, runtime, lease } = this.#post;
    const attempt = () => database.transaction((session) => work(session, runtime.now()));
    await this.#insist(attempt, lease, () => true).catch(() => {});
  }

  /**
   * Renews the lease in git, and moves the bell. While either works, no other worker comes. If neither has for as long
   * as a lease lasts, one may have, so the engine is stopped.
   */
  #keepUp(): () => void {
    const { database, runtime, lease } = this.#post;
    const over = new AbortController();
    let lastSure = runtime.now();
    const repeat = async (renew: (now: number) => Promise<boolean | undefined> | undefined) => {
      while (await sleep(lease / 3, true, { signal: over.signal }).catch(() => false)) {
        const now = runtime.now();
        if (await renew(now)?.catch(() => false)) lastSure = Math.max(lastSure, now);
        else if (now - lastSure > lease && this.#hold?.isHeld && now > Date.parse(this.#hold.terms.holder?.until ?? ''))
          this.#trouble.abort(new Refusal('Neither the remote nor the database could renew the lease.'));
      }
    };
    void repeat((now) => database.transaction((session) => stayUntil(session, this.#call, now + lease)));
    void repeat(() => this.#hold?.renew());
    return () => over.abort();
  }

  /** The fleet's cap, as a feature of each home that this worker opens. */
  get #sharedCap(): Feature {
    const admitHere = (home: Home, launch: PendingLaunch) =>
      admit(this.#post.database, this.#call.name, home.now(), launch).catch((error) => {
        this.#putOff = error;
        throw error;
      });
    return { name: "the fleet's cap", provides: [SHARED_CAPS.provide(admitHere)] };
  }

  #driverOf(home: Home): JobContext {
    const { stop } = this.#post;
    const say = (line: string) => this.#say(home.secrets().redact(line));
    const watch = logPrinter(home, say);
    return { home, signal: AbortSignal.any([stop, this.#trouble.signal]), say, watch };
  }

  async #leave({ home }: JobContext, hold: Hold, conditions: Condition[], couldStart: boolean): Promise<void> {
    const standing = standingOf(home, hold.terms.epoch, conditions);
    const charges = chargesOf(home);
    if (!couldStart) standing.seen.putOff = this.#putOff?.message ?? 'What was due could not start.';
    if (standing.seen.problems.length === 0)
      await callAddress(home, 'alerts.deadman').catch((error) => this.#say(explain(error)));
    await this.#report(async (session, now) => {
      const retry = Math.min(this.#retryAt(now), this.#putOff instanceof CapReached ? nextDay(now) : Infinity);
      const at = couldStart ? Math.min(standing.wantedAt ?? Infinity, now + this.#post.look) : retry;
      await leave(session, this.#call, standing, at, now);
      await book(session, this.#call.name, charges);
    });
  }

  async #visit(): Promise<Result> {
    const [{ cache, lease, stop }, { name, remote, worker }] = [this.#post, this.#call];
    const key = requireKey(this.#post.runtime, name);
    const signer = signerFor(key) as Signer;
    const runtime: Runtime = {
      ...withFeature(this.#post.runtime, this.#sharedCap),
      env: { ...this.#post.runtime.env, [DATABASE_URL]: undefined },
    };
    const home = await cache.open({ name, remote }, key, runtime);

    const found = requireEnlisted(await survey(home, remote, stop), remote, name, signer.publicKey);
    const { terms, refs } = found;
    const holder = heldBy(terms, home.now());
    if (holder) {
      await this.#report((session) => standBack(session, this.#call, holder.worker, Date.parse(holder.until)));
      return 'held';
    }
    if (refs.get(terms.branch) !== terms.tip) throw strayCommits(remote, name);
    if (terms.holder) this.#say(`The lease of ${terms.holder.worker} has run out, in epoch ${terms.epoch}.`);
    await checkOut(home, terms.branch, terms.tip);
    importSecrets(home, name);

    const onTrouble = (error: unknown) => this.#trouble.abort(error);
    const hold = new Hold(home, found, { remote, worker, signer, duration: lease, onTrouble });
    this.#hold = runtime.lease = hold;
    const context = this.#driverOf(home);
    const outcome = await doWhatIsDue(context, hold, found).then(
      (couldStart) => ({ couldStart }),
      (fault: unknown) => ({ fault }),
    );
    // Until the lease is taken nothing has happened that could not simply be done again.
    if (!hold.isHeld) this.#trouble.signal.throwIfAborted();
    if (!hold.isHeld && 'fault' in outcome) throw outcome.fault;

    const isWorthIt = (error: unknown) => hold.isHeld && !hold.isLost && error instanceof Refusal;
    const conditions = await this.#insist(() => conclude(context, hold), DELIVERY, isWorthIt);
    if ('fault' in outcome) throw outcome.fault;
    await this.#leave(context, hold, conditions, outcome.couldStart || stop.aborted);
    return 'done';
  }

  /** It never throws. */
  async attend(): Promise<Result> {
    const letGo = this.#keepUp();
    try {
      return await this.#visit();
    } catch (error) {
      if (error instanceof LeaseLost) {
        this.#say(`${error.message} What this worker had not published is refused, and nothing of it is sent.`);
        return 'stale';
      }
      const cause = oneLine(explain(error), 500);
      const retry = this.#post.stop.aborted ? 0 : this.#retryAt(0);
      this.#say(`Error, and it is tried again in ${formatDuration(retry)}: ${cause}`);
      await this.#report((session, now) => fail(session, this.#call, cause, now + retry, now));
      return 'failed';
    } finally {
      letGo();
    }
  }
}
