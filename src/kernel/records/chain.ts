import { formatDuration } from '../../base/text/quantity.ts';
import { iso } from '../../base/time/time.ts';
import type { Purpose } from '../budget/ledger.ts';
import type { Transaction } from '../home/transaction.ts';
import type { Settings } from '../settings/table.ts';
import type { Ending } from './events.ts';
import {
  commonOutage,
  describeOutage,
  doubling,
  isInForce,
  LONGEST_RETRY,
  outageAfter,
  outagesOf,
  replaceOutage,
} from './outages.ts';
import { type Outage, readSchedule, type Schedule, writeSchedule } from './schedule.ts';

/** What a wake asked for: a gap in milliseconds, or to sleep until something arrives. */
export type RequestedGap = number | 'sleep';

/** It asked for a time on the clock. */
export interface RequestedTime {
  appointed: string;
}

/** A clock time that is too far off for a link of the chain is kept by the schedule alone. */
export function requestedGapOf(
  wanted: RequestedGap | RequestedTime | undefined,
  settings: Settings,
  now: number,
): RequestedGap | undefined {
  if (typeof wanted !== 'object') return wanted;
  const gap = Date.parse(wanted.appointed) - now;
  return gap > settings['wake.max'] ? 'sleep' : Math.max(0, gap);
}

export interface Result {
  ending: Ending;
  requestedGap: RequestedGap | undefined;
  /** Its kind's own gap. */
  pace?: number;
  /** It changed something besides its letter, working state and journal. */
  progress: boolean;
  journaled: boolean;
  hasOpenWork: boolean;
  purpose: Purpose;
  continuesChain: boolean;
  /** It used tokens, so its engine works. */
  hasAnswered: boolean;
  /** The engine that ran, and those that the chain can use. */
  engine: string;
  engines: string[];
}

type Chain = Pick<Schedule, 'next' | 'idle' | 'failures' | 'block' | 'outages'>;

/** How idle a wake is that only adds to the journal. A few such are a diary; a long run is "nothing to do" over and over. */
const JOURNAL_ONLY = 0.5;

export function withinBounds(gap: number, settings: Settings): number {
  return Math.min(Math.max(gap, settings['wake.min']), settings['wake.max']);
}

/** Stored before launch. If nothing ever replaces it, the chain still goes on. */
export function fallbackWake(settings: Settings, now: number): Schedule['next'] {
  return wakeAfter(settings['wake.default'], 'a fallback, stored in case a wake never lands', 0, settings, now);
}

/** No link is longer than this. One that is was made under other settings, or before the clock was put back. */
export function longestGap(settings: Settings): number {
  return Math.max(settings['wake.max'], settings['wake.idle'], LONGEST_RETRY);
}

/** The block that is in force, if any. */
export function currentBlock({ block }: Chain, now: number): Chain['block'] {
  return block && isInForce(block, now) ? block : null;
}

/** A wake after `gap`, or later if the agent has been idle. */
export function wakeAfter(
  gap: number,
  cause: string,
  idle: number,
  settings: Settings,
  now: number,
): NonNullable<Schedule['next']> {
  const wanted = withinBounds(gap, settings);
  const floor = idle < 1 ? 0 : doubling(settings['wake.min'], Math.floor(idle), settings['wake.idle']);
  const backedOff = `backed off to ${formatDuration(floor)} after wakes that changed next to nothing`;
  return { at: iso(now + Math.max(wanted, floor)), cause: floor > wanted ? backedOff : cause, purpose: 'self' };
}

/** Gives an agent that sleeps a wake, since the owner has left it something that is no message. */
export function wakeSoon(tx: Transaction, cause: string): void {
  const schedule = readSchedule(tx);
  if (schedule && !schedule.next)
    writeSchedule(tx, { ...schedule, next: { at: iso(tx.home.now()), cause, purpose: 'self' } });
}

function afterDone(before: Chain, result: Result, settings: Settings, now: number): Chain {
  if (result.pace !== undefined)
    return {
      next: { at: iso(now + result.pace), cause: 'its pace', purpose: 'self' },
      idle: 0,
      failures: 0,
      block: null,
    };
  const idle = result.progress ? 0 : before.idle + (result.journaled ? JOURNAL_ONLY : 1);
  const { requestedGap = result.progress || result.hasOpenWork ? undefined : 'sleep' } = result;
  if (requestedGap === 'sleep') return { next: null, idle, failures: 0, block: null };
  const cause =
    requestedGap === undefined
      ? 'the last wake chose no time'
      : `the last wake asked for ${formatDuration(requestedGap)}`;
  return {
    next: wakeAfter(requestedGap ?? settings['wake.default'], cause, idle, settings, now),
    idle,
    failures: 0,
    block: null,
  };
}

/** The owner's share pays for one more try at an answer, and no more. */
function retry(at: string, cause: string, failures: number, result: Result): Chain['next'] {
  return { at, cause, purpose: result.purpose === 'answer' && failures <= 1 ? 'answer' : 'self' };
}

function afterFailure(before: Chain, result: Result, settings: Settings, now: number): Chain {
  const { outcome, reason = outcome } = result.ending;
  const failures = before.failures + 1;
  // A wake that was cut short after real work is not a sign of a broken engine.
  const backOff = doubling(settings['wake.min'], result.progress ? 1 : failures, LONGEST_RETRY);
  const requested = typeof result.requestedGap === 'number' ? withinBounds(result.requestedGap, settings) : 0;
  const until = iso(now + Math.max(backOff, requested));
  return {
    next: retry(until, `the last wake ended as ${outcome}`, failures, result),
    idle: result.progress ? 0 : before.idle,
    failures,
    block: { kind: 'transient', until, reason },
  };
}

function afterOutage(before: Chain, result: Result, outage: Outage, now: number): Chain {
  const idle = result.progress ? 0 : before.idle;
  const common = commonOutage(before, result.engines, now);
  const failures = before.failures + (common ? 1 : 0);
  if (!common)
    return { next: retry(iso(now), describeFallback(outage), failures, result), idle, failures, block: null };
  const { kind, until, reason } = common;
  const next = retry(until, `the last wake ended as ${outage.kind}`, failures, result);
  return { next, idle, failures, block: { kind, until, reason } };
}

export function describeFallback(outage: Pick<Outage, 'engine' | 'kind'>): string {
  return `${outage.engine} is ${describeOutage(outage)}, so the next engine takes over`;
}

/** A wake outside the chain moves it only by asking for a time. */
function afterWakeOutsideChain(
  { next, idle, failures, block }: Chain,
  { requestedGap }: Result,
  settings: Settings,
  now: number,
): Chain {
  if (requestedGap === undefined) return { next, idle, failures, block };
  const asked =
    requestedGap === 'sleep'
      ? null
      : wakeAfter(requestedGap, `the last wake asked for ${formatDuration(requestedGap)}`, 0, settings, now);
  return { next: asked, idle: 0, failures, block };
}

/** The next link of the chain. Every ending gives a next wake, except a finished one that chose or had cause to sleep. */
export function chainAfter(before: Chain, result: Result, settings: Settings, now: number): Chain {
  const { engine, ending } = result;
  const known = before.outages ?? outagesOf(before, result.engines);
  const outage = outageAfter(
    known.find((each) => each.engine === engine),
    engine,
    ending,
    settings,
    now,
  );
  // An engine's own interface shows a limit to the owner and not to us, so a talk that merely ends well proves nothing.
  const isProof = result.continuesChain || result.hasAnswered;
  const outages = outage || isProof ? replaceOutage(known, engine, outage) : known;
  const link = () => {
    if (!result.continuesChain) return afterWakeOutsideChain(before, result, settings, now);
    if (outage) return afterOutage({ ...before, outages }, result, outage, now);
    return (ending.outcome === 'done' ? afterDone : afterFailure)(before, result, settings, now);
  };
  // A fallback is not tried while an engine before it works, so its lost login would be reported for ever.
  const idle =
    isProof && ending.outcome === 'done' && result.engines.includes(engine)
      ? result.engines.slice(result.engines.indexOf(engine) + 1)
      : [];
  return { ...link(), outages: outages.filter((each) => each.kind === 'limited' || !idle.includes(each.engine)) };
}
