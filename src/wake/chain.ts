import type { Purpose } from '../budget/ledger.ts';
import type { Ending } from '../engines/engine.ts';
import { DAY, formatDuration, HOUR, MINUTE } from '../home/quantity.ts';
import type { Settings } from '../home/setting-table.ts';
import { iso } from '../home/time.ts';
import type { Schedule } from './schedule.ts';

/** What a wake asked for: a gap in milliseconds, or to sleep until something arrives. */
export type Wish = number | 'sleep';

export interface Result {
  ending: Ending;
  wish: Wish | undefined;
  /** It changed something besides its letter, working state and journal. */
  progress: boolean;
  journaled: boolean;
  hasOpenWork: boolean;
  purpose: Purpose;
}

type Chain = Pick<Schedule, 'next' | 'idle' | 'failures' | 'block'>;

/** How idle a wake is that only adds to the journal. A few such are a diary; a long run is "nothing to do" over and over. */
const JOURNAL_ONLY = 0.5;
const LONGEST_RETRY = 4 * HOUR;
/** For a usage limit that names no reset time. */
const LIMIT_GUESS = 30 * MINUTE;
const LONGEST_LIMIT = 32 * DAY;

export function withinBounds(gap: number, settings: Settings): number {
  return Math.min(Math.max(gap, settings['wake.min']), settings['wake.max']);
}

/** `first` after one, twice that after two, and so on up to `most`. */
function doubling(first: number, times: number, most: number): number {
  return Math.min(first * 2 ** Math.min(times - 1, 40), Math.max(first, most));
}

/** Stored before launch. If nothing ever replaces it, the chain still goes on. */
export function fallbackWake(settings: Settings, now: number): Schedule['next'] {
  return wakeAfter(settings['wake.default'], 'a fallback, stored in case a wake never lands', 0, settings, now);
}

/** No link is longer than this. One that is was made under other settings, or before the clock was put back. */
export function longestLink(settings: Settings): number {
  return Math.max(settings['wake.max'], settings['wake.idle'], LONGEST_RETRY);
}

/** The block that is in force, if any. */
export function currentBlock({ block }: Chain, now: number): Chain['block'] {
  const left = block ? Date.parse(block.until) - now : 0;
  return left > 0 && left <= LONGEST_LIMIT ? block : null;
}

/** A wake after `gap`, or later if the agent has been idle. */
export function wakeAfter(gap: number, cause: string, idle: number, settings: Settings, now: number): Schedule['next'] {
  const wanted = withinBounds(gap, settings);
  const floor = idle < 1 ? 0 : doubling(settings['wake.min'], Math.floor(idle), settings['wake.idle']);
  const backedOff = `backed off to ${formatDuration(floor)} after wakes that changed next to nothing`;
  return { at: iso(now + Math.max(wanted, floor)), cause: floor > wanted ? backedOff : cause, purpose: 'self' };
}

function afterDone(before: Chain, result: Result, settings: Settings, now: number): Chain {
  const idle = result.progress ? 0 : before.idle + (result.journaled ? JOURNAL_ONLY : 1);
  const { wish = result.progress || result.hasOpenWork ? undefined : 'sleep' } = result;
  if (wish === 'sleep') return { next: null, idle, failures: 0, block: null };
  const cause = wish === undefined ? 'the last wake chose no time' : `the last wake asked for ${formatDuration(wish)}`;
  return {
    next: wakeAfter(wish ?? settings['wake.default'], cause, idle, settings, now),
    idle,
    failures: 0,
    block: null,
  };
}

function afterFailure(before: Chain, result: Result, settings: Settings, now: number): Chain {
  const { outcome, reason = outcome, until: reset } = result.ending;
  const failures = before.failures + 1;
  // A wake that was cut short after real work is not a sign of a broken engine.
  const backOff = doubling(settings['wake.min'], result.progress ? 1 : failures, LONGEST_RETRY);
  const wished = typeof result.wish === 'number' ? withinBounds(result.wish, settings) : 0;
  let until = now + Math.max(backOff, wished);
  if (outcome === 'limited') {
    const isUsable = reset !== undefined && reset > now;
    until = isUsable ? Math.min(reset, now + LONGEST_LIMIT) : now + doubling(LIMIT_GUESS, failures, LONGEST_RETRY);
  }
  const kind = outcome === 'limited' || outcome === 'needs-login' ? outcome : 'transient';
  // The owner's share pays for one more try at an answer, and no more.
  const purpose = result.purpose === 'answer' && failures === 1 ? 'answer' : 'self';
  return {
    next: { at: iso(until), cause: `the last wake ended as ${outcome}`, purpose },
    idle: result.progress ? 0 : before.idle,
    failures,
    block: { kind, until: iso(until), reason },
  };
}

/** The next link of the chain. Every ending gives a next wake, except a finished one that chose or had cause to sleep. */
export function nextLink(before: Chain, result: Result, settings: Settings, now: number): Chain {
  return (result.ending.outcome === 'done' ? afterDone : afterFailure)(before, result, settings, now);
}
