// Keeps track of which engines are at a usage limit or logged out, and of when to try each again.

import { DAY, HOUR, MINUTE } from '../../base/text/quantity.ts';
import { iso } from '../../base/time/time.ts';
import type { Settings } from '../settings/table.ts';
import type { Ending } from './events.ts';
import type { Outage, Schedule } from './schedule.ts';

export const LONGEST_RETRY = 4 * HOUR;
/** For a usage limit that names no reset time. */
const LIMIT_GUESS = 30 * MINUTE;
const LONGEST_LIMIT = 32 * DAY;
const OUTAGES_KEPT = 20;

type OutageState = Pick<Schedule, 'outages' | 'block' | 'failures'>;

/** Exponential back-off: `first` if `times` is 1, twice that if it is 2, and so on up to `most`. */
export function doubling(first: number, times: number, most: number): number {
  return Math.min(first * 2 ** Math.min(times - 1, 40), Math.max(first, most));
}

/**
 * Whether an outage or a block still holds. One that ends too far ahead was stored before the clock was put back, and
 * is ignored.
 */
export function isInForce({ until }: { until: string }, now: number): boolean {
  const left = Date.parse(until) - now;
  return left > 0 && left <= LONGEST_LIMIT;
}

/**
 * The outages of these engines, in their order, expired or not. In a stored schedule that has no `outages`, the `block`
 * stands for an outage of the first engine.
 */
export function outagesOf({ outages, block, failures }: OutageState, engines: string[]): Outage[] {
  if (outages) return engines.flatMap((engine) => outages.find((outage) => outage.engine === engine) ?? []);
  const [engine] = engines;
  return engine && block && block.kind !== 'transient' ? [{ ...block, kind: block.kind, engine, tries: failures }] : [];
}

export function outagesInForce(schedule: OutageState, engines: string[], now: number): Outage[] {
  return outagesOf(schedule, engines).filter((outage) => isInForce(outage, now));
}

/** The schedule without the outages that came of not paying for extra usage, if the owner has since allowed it. */
export function withoutLiftedOutages(schedule: Schedule, settings: Settings): Schedule {
  if (!settings['budget.overage']) return schedule;
  return { ...schedule, outages: schedule.outages?.filter(({ isUnpaid }) => !isUnpaid) };
}

/** The outage that ends first, if every one of these engines has one in force. */
export function commonOutage(schedule: OutageState, engines: string[], now: number): Outage | undefined {
  const current = outagesInForce(schedule, engines, now);
  return current.length < engines.length
    ? undefined
    : current.sort((one, other) => one.until.localeCompare(other.until))[0];
}

/**
 * The schedule's block. Null if the block is for an outage and the owner has since added an engine that has no outage.
 */
export function applicableBlock(schedule: OutageState, engines: string[]): Schedule['block'] {
  const { block } = schedule;
  return block?.kind === 'transient' || outagesOf(schedule, engines).length === engines.length ? block : null;
}

/** The engine's outage after a wake that ended in this way. Undefined if the ending shows no outage. */
export function outageAfter(
  before: Outage | undefined,
  engine: string,
  ending: Ending,
  settings: Settings,
  now: number,
): Outage | undefined {
  const { outcome: kind, reason = kind, until: reset, isUnpaid } = ending;
  if (kind !== 'limited' && kind !== 'needs-login') return undefined;
  const tries = (before?.tries ?? 0) + 1;
  const guess = now + doubling(kind === 'limited' ? LIMIT_GUESS : settings['wake.min'], tries, LONGEST_RETRY);
  const until = kind === 'limited' && reset !== undefined && reset > now ? Math.min(reset, now + LONGEST_LIMIT) : guess;
  // If a reported reset has already proved wrong, wait at least `wake.min`, so that retries cannot use up the day's
  // wakes.
  const soonest = tries > 1 ? now + settings['wake.min'] : now;
  return { engine, kind, until: iso(Math.max(until, soonest)), reason, tries, ...(isUnpaid && { isUnpaid }) };
}

export function replaceOutage(all: Outage[], engine: string, outage: Outage | undefined): Outage[] {
  return [...all.filter((each) => each.engine !== engine), ...(outage ? [outage] : [])].slice(-OUTAGES_KEPT);
}

export function describeOutage({ kind }: Pick<Outage, 'kind'>): string {
  return kind === 'limited' ? 'at its usage limit' : 'unusable';
}
