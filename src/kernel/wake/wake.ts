// The one path that every wake takes. Begin at `wake`, at the end of this file, and read `wakeOnce` for the steps.

import { explain, Refusal } from '../../base/text/refusal.ts';
import type { Conversation } from '../api/engine.ts';
import type { WakeEvent } from '../api/operation.ts';
import type { EndRow } from '../budget/ledger.ts';
import type { Home } from '../home/home.ts';
import { describeFallback } from '../records/chain.ts';
import { WRITER } from '../records/slots.ts';
import { probeSandbox } from '../sandbox/sandbox.ts';
import { brief } from './briefing.ts';
import type { Call } from './call.ts';
import { afterLanding } from './desk-commands.ts';
import { askPlans, UsageLimit } from './engine-choice.ts';
import { gate } from './gate.ts';
import { type Landed, land } from './land.ts';
import { asWriter, inSideSlot } from './recover.ts';
import { commitReservation, openWake, reserve } from './reserve.ts';
import { runEngine } from './run-engine.ts';

export type Outcome = EndRow['outcome'] | 'refused' | 'busy';

/**
 * What came of one call of `wake`. A refusal is a result too, with the outcome `refused`, `busy` or `limited` and no
 * `landed`. One call can land several wakes: those that a crash left, those whose engine was unusable, and last the one
 * that `outcome` describes.
 */
export interface WakeResult {
  outcome: Outcome;
  reason: string | null;
  /** Absent when no engine was launched. */
  landed?: Landed;
  /** Earlier wakes that had crashed, and were landed first. */
  recovered: Landed[];
  /** Wakes before this one whose engine was limited or logged out, so that a fallback took over. */
  passedOver: Landed[];
  /** What the checks after the landing found. */
  reports: string[];
}

export interface WakeOptions extends Call {
  /** Stops the engine. The wake's work so far still lands. */
  signal?: AbortSignal;
  watch?(event: WakeEvent): void;
  conversation?: Conversation;
}

/** Thrown when the engine has run but the wake could not land. The work waits on disk for the next start. */
class NotLanded extends Refusal {}

function takeSlot<T>(home: Home, options: WakeOptions, work: (recovered: Landed[], slot: number) => Promise<T>) {
  if (options.slot !== undefined) return work([], options.slot);
  const context = { ...options, home };
  return options.kind.usesSideSlot
    ? inSideSlot(context, work)
    : asWriter(context, (recovered) => work(recovered, WRITER));
}

/** The result for a refusal. Anything else is thrown again. */
export function resultOfRefusal(error: unknown): WakeResult {
  if (!(error instanceof Refusal) || error instanceof NotLanded) throw error;
  const outcome = error instanceof UsageLimit ? 'limited' : error.kind === 'busy' ? 'busy' : 'refused';
  return { outcome, reason: explain(error), recovered: [], passedOver: [], reports: [] };
}

interface Attempt {
  engineId: string;
  landed: Landed;
}

/**
 * One wake on one engine: reserve, brief, run, gate, land. Every check that can refuse the wake comes before the
 * reservation's commit. After that the wake lands whatever happens: here, or else in `recover`, which repeats the last two steps.
 */
async function wakeOnce(home: Home, options: WakeOptions): Promise<Attempt> {
  const sandbox = probeSandbox(home);
  sandbox.catch(() => {});
  await askPlans(home, options, sandbox);
  const started = await openWake(home, async (opening) => {
    const reservation = await reserve(opening, options);
    const briefed = await brief(opening.tx, reservation);
    return commitReservation(opening.tx, reservation, briefed, await sandbox);
  });
  let landed: Landed | undefined;
  try {
    options.watch?.({ type: 'started', wake: started.wake });
    await runEngine({ ...options, ...started, home });
    const work = await gate(home, started.wake);
    landed = await land(home, started.wake, work);
    return { engineId: started.engine.id, landed };
  } catch (error) {
    const hint = 'Its work is kept, and lands at the next start.';
    throw new NotLanded(`The wake ran, but could not land yet: ${explain(error)}`, hint);
  } finally {
    await started.permit?.settle(landed?.end);
  }
}

/**
 * While an engine turns out to be limited or logged out, the next in line gets a wake of its own, with its own
 * reservation.
 */
async function wakeWithFallback(home: Home, options: WakeOptions): Promise<{ landed: Landed; passedOver: Landed[] }> {
  const passedOver: Landed[] = [];
  const tried: string[] = [];
  let last = await wakeOnce(home, options);
  for (;;) {
    const { outcome } = last.landed.end;
    if ((outcome !== 'limited' && outcome !== 'needs-login') || options.signal?.aborted) break;
    tried.push(last.engineId);
    const cause = `${options.cause}; ${describeFallback({ engine: last.engineId, kind: outcome })}`;
    const next = await wakeOnce(home, { ...options, cause, tried }).catch((error) => {
      if (error instanceof NotLanded) throw error;
    });
    // If no other engine may start, the schedule that has just landed says when one will.
    if (!next) break;
    passedOver.push(last.landed);
    last = next;
  }
  return { landed: last.landed, passedOver };
}

/** What follows a wake in the writer's slot. Returns what to tell whoever is watching. */
async function tidyUp(home: Home, { end }: Landed, signal?: AbortSignal): Promise<string[]> {
  const reports = await afterLanding(home, signal);
  // Pack after one wake in sixteen. The random id decides, so that no process has to live long enough to count wakes.
  if (end.id.endsWith('0')) await home.repository.pack().catch((error) => reports.push(explain(error)));
  return reports;
}

/** The only way to start an engine. Takes a slot, lands what a crash left there, and runs `wakeOnce`. */
export async function wake(home: Home, options: WakeOptions): Promise<WakeResult> {
  let recovered: Landed[] = [];
  try {
    return await takeSlot(home, options, async (crashed, slot) => {
      recovered = crashed;
      const { landed, passedOver } = await wakeWithFallback(home, { ...options, slot });
      const reports = slot === WRITER ? await tidyUp(home, landed, options.signal) : [];
      return { outcome: landed.end.outcome, reason: landed.end.reason, landed, recovered, passedOver, reports };
    });
  } catch (error) {
    return { ...resultOfRefusal(error), recovered };
  }
}
