// How a reminder repeats. Whole days keep their time on the zone's clocks, and anything else is real time.
import { DAY, formatDuration, MINUTE, parseDuration } from '../../base/text/quantity.ts';
import { addDays, instantOf, iso, WEEKDAYS, wallClock, weekday } from '../../base/time/time.ts';

/** A fixed gap in milliseconds, a number of calendar months, or days of the week. */
export type Repeat = { gap: number } | { months: number } | { weekdays: number[] };

const WORDS: Record<string, string> = {
  hourly: '1 hour',
  daily: '1 day',
  morning: '1 day',
  evening: '1 day',
  night: '1 day',
  weekly: '1 week',
  fortnight: '2 weeks',
  monthly: '1 month',
  quarter: '3 months',
  yearly: '1 year',
  weekday: 'mon tue wed thu fri',
  weekdays: 'mon tue wed thu fri',
  weekend: 'sat sun',
};

/** `day`, `weekday`, `Monday and Thursday`, `2 weeks`, `month`, `6h`. */
export function parseRepeat(given: string): Repeat | undefined {
  const plain = given
    .trim()
    .toLowerCase()
    .replace(/^(every|each)\s+/, '')
    .replace(/^other\s/, '2 ');
  const text = Object.hasOwn(WORDS, plain) ? (WORDS[plain] as string) : plain;
  const names = text.split(/(?:[\s,]|\band\b)+/).map((name) => name.replace(/(?<=day)s$/, ''));
  const weekdays = names.map((name) => WEEKDAYS.findIndex((day) => name.length >= 3 && day.startsWith(name)));
  if (!weekdays.includes(-1)) return { weekdays: [...new Set(weekdays)].sort() };
  const counted = /^\d/.test(text) ? text : `1 ${text}`;
  const [, count, unit] = /^([1-9]\d?) ?(month|year)s?$/.exec(counted) ?? [];
  if (unit) return { months: Number(count) * (unit === 'year' ? 12 : 1) };
  const gap = parseDuration(counted);
  return gap && gap <= 3660 * DAY ? { gap } : undefined;
}

/** What follows "every", in a form that `parseRepeat` reads back. */
export function describeRepeat(repeat: Repeat): string {
  const some = (count: number, unit: string) => (count === 1 ? unit : `${count} ${unit}s`);
  if ('months' in repeat) return repeat.months % 12 ? some(repeat.months, 'month') : some(repeat.months / 12, 'year');
  if ('weekdays' in repeat) {
    const names = repeat.weekdays.map((day) => WEEKDAYS[day]?.replace(/^./, (first) => first.toUpperCase()));
    return repeat.weekdays.join('') === '12345' ? 'weekday' : names.join(', ');
  }
  if (repeat.gap % DAY) return formatDuration(repeat.gap);
  return repeat.gap % (7 * DAY) ? some(repeat.gap / DAY, 'day') : some(repeat.gap / (7 * DAY), 'week');
}

export function isMoreOftenThan(repeat: Repeat, gap: number): boolean {
  return 'gap' in repeat && repeat.gap < gap;
}

/** The 31st is the last day of a shorter month. */
function addMonths(date: string, months: number): string {
  const [year = 0, month = 0, day = 0] = date.split('-').map(Number);
  const last = Date.UTC(year, month + months, 0);
  return iso(Math.min(Date.UTC(year, month - 1 + months, day), last)).slice(0, 10);
}

/** The first time past `after`, in the series that begins at `first`. Each is counted from `first`, so none drifts. */
export function nextRepeat(repeat: Repeat, first: number, after: number, zone: string): number {
  const passed = Math.max(-1, after - first);
  if ('gap' in repeat && repeat.gap % DAY) return first + (Math.floor(passed / repeat.gap) + 1) * repeat.gap;
  const wall = wallClock(first, zone);
  const date = wall.slice(0, 10);
  const minutes = (Date.parse(`${wall.replace(' ', 'T')}Z`) % DAY) / MINUTE;
  const longest = 'months' in repeat ? repeat.months * 31 * DAY : 'gap' in repeat ? repeat.gap : DAY;
  for (let step = Math.max(0, Math.floor(passed / longest) - 1); ; step++) {
    const day = 'months' in repeat ? addMonths(date, step * repeat.months) : addDays(date, (step * longest) / DAY);
    const instant = Math.round(instantOf(day, minutes, zone));
    if (instant > after && (!('weekdays' in repeat) || repeat.weekdays.includes(weekday(day)))) return instant;
  }
}
