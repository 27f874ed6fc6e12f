// Converts between instants (milliseconds since 1970), dates (`2026-03-14`) and the wall clock of a time zone.

import { DAY, formatDuration, MINUTE } from '../text/quantity.ts';

const formats = new Map<string, Intl.DateTimeFormat>();

function offsetFormat(zone: string): Intl.DateTimeFormat {
  const format = formats.get(zone) ?? new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' });
  formats.set(zone, format);
  return format;
}

/** Fixed offsets such as `+02:00` are not zones: they drift from the wall clock at every DST change. */
export function isZone(zone: string): boolean {
  try {
    return /^[a-z]/i.test(zone) && Boolean(offsetFormat(zone));
  } catch {
    return false;
  }
}

/** `europe/berlin` as `Europe/Berlin`, the only spelling that a wake's shell understands. */
export function spellZone(zone: string): string {
  const known = offsetFormat(zone).resolvedOptions().timeZone;
  return known.toLowerCase() === zone.toLowerCase() ? known : zone;
}

export function systemZone(): string {
  const zone: string | undefined = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return zone && isZone(zone) ? zone : 'UTC';
}

export function offsetAt(instant: number, zone: string): number {
  const match = /GMT([+-])(\d\d):(\d\d)/.exec(offsetFormat(zone).format(instant));
  if (!match) return 0;
  return (match[1] === '-' ? -1 : 1) * (Number(match[2]) * 60 + Number(match[3])) * MINUTE;
}

export function iso(instant: number): string {
  return new Date(instant).toISOString();
}

/** `2026-03-14 09:30:00` on the zone's wall clock. */
export function wallClock(instant: number, zone: string): string {
  return iso(instant + offsetAt(instant, zone))
    .slice(0, 19)
    .replace('T', ' ');
}

export function localDate(instant: number, zone: string): string {
  return wallClock(instant, zone).slice(0, 10);
}

export function addDays(date: string, days: number): string {
  return iso(Date.parse(date) + days * DAY).slice(0, 10);
}

export const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'] as const;

export function weekday(date: string): number {
  return new Date(date).getUTCDay();
}

/**
 * When the zone's clocks show `minutes` past midnight on `date`. A time that DST repeats means its first
 * occurrence; one that DST skips moves forward by the length of the gap.
 */
export function instantOf(date: string, minutes: number, zone: string): number {
  const wall = Date.parse(date) + minutes * MINUTE;
  const byOldRule = wall - offsetAt(wall - DAY, zone);
  const byNewRule = wall - offsetAt(wall + DAY, zone);
  return [byOldRule, byNewRule].find((instant) => instant + offsetAt(instant, zone) === wall) ?? byOldRule;
}

/** A time in a file: a date, a date and time on the zone's clocks, or an instant with its offset. */
export function storedMoment(text: string, zone: string, usualTime = 0): number | undefined {
  const [, date = '', hours, minutes, seconds = 0, offset] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(Z|[+-]\d\d:?\d\d)?)?$/.exec(text) ??
    [];
  if (!(Date.parse(date) > 0 && iso(Date.parse(date)).startsWith(date))) return undefined;
  if (offset) return Date.parse(text) || undefined;
  const time = hours ? 60 * Number(hours) + Number(minutes) + Number(seconds) / 60 : usualTime;
  return Math.round(instantOf(date, time, zone));
}

/** `Friday 2026-03-13 09:30 Europe/Berlin`. */
export function describeDay(instant: number, zone: string): string {
  const day = WEEKDAYS[weekday(localDate(instant, zone))]?.replace(/^./, (first) => first.toUpperCase());
  return `${day} ${wallClock(instant, zone).slice(0, 16)} ${zone}`;
}

export function relative(instant: number, now: number): string {
  if (Math.abs(instant - now) < 1000) return 'now';
  return instant > now ? `in ${formatDuration(instant - now)}` : `${formatDuration(now - instant)} ago`;
}

/** `2026-03-14 09:30 (in 20m)`. */
export function describeInstant(instant: number, now: number, zone: string): string {
  return `${wallClock(instant, zone).slice(0, 16)} (${relative(instant, now)})`;
}
