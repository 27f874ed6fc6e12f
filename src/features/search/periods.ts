// Reads the dates that a query names, such as "in June" or "last week", and scores a passage's date against them.
import { DAY } from '../../base/text/quantity.ts';
import { addDays } from '../../base/time/time.ts';
import { MONTHS } from './english.ts';

/** A range of dates, with both ends included. */
export interface Period {
  from: string;
  to: string;
  /**
   * The query names no year, as in "in June". `from` and `to` are then the latest June, and other years' Junes match
   * too.
   */
  isYearly?: true;
}

const ANY_YEAR = '????';
const twoDigits = (number: string | number) => String(number).padStart(2, '0');

function spanOf(year: string, month?: string | number, day?: string): Period {
  const [first, last] = month ? [twoDigits(month), twoDigits(month)] : ['01', '12'];
  return { from: `${year}-${first}-${twoDigits(day ?? 1)}`, to: `${year}-${last}-${twoDigits(day ?? 31)}` };
}

/** `2026`, `2026-03` or `2026-03-14`. */
export function readPeriod(text: string): Period | undefined {
  const [, year, month, day] = /^(\d{4})(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?$/.exec(text) ?? [];
  return year ? spanOf(year, month, day) : undefined;
}

function inWords(text: string): Period | undefined {
  // Compiling the pattern costs more than the rest of a small search.
  const months = MONTHS.filter((name) => text.includes(name.slice(0, 3)));
  if (months.length === 0) return undefined;
  const day = '([012]?[1-9]|[123]0|31)(?:st|nd|rd|th)?';
  const names = months.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join('|');
  const pattern = new RegExp(
    String.raw`\b(in )?(?:${day} (?:of )?)?(${names})\b\.?(?: ${day}\b)?(?:,? ((?:19|20)\d\d))?`,
    'g',
  );
  for (const [, within, before, name = '', after, year] of text.matchAll(pattern)) {
    // Alone, `may`, `march` and `jan` are more often something else.
    const isSure = within || before || after || year || (MONTHS.includes(name) && !name.startsWith('ma'));
    if (isSure)
      return spanOf(year ?? ANY_YEAR, MONTHS.findIndex((month) => month.startsWith(name)) + 1, before ?? after);
  }
  return undefined;
}

const DAYS_AGO: Record<string, [number, number]> = {
  today: [0, 0],
  yesterday: [1, 1],
  'this week': [6, 0],
  'last week': [13, 1],
  'this month': [30, 0],
  'last month': [60, 1],
};

function latestOccurrence({ from, to }: Period, today: string): Period {
  const year = String(Number(today.slice(0, 4)) - Number(from.slice(4) > today.slice(4)));
  return { from: year + from.slice(4), to: year + to.slice(4), isYearly: true };
}

/** The time that a query names, if any. `text` is in lower case. */
export function periodIn(text: string, today: () => string): Period | undefined {
  const numeric = /\b(19|20)\d\d(-\d\d){0,2}\b/.exec(text)?.[0];
  const stated = (numeric?.includes('-') && readPeriod(numeric)) || inWords(text) || (numeric && readPeriod(numeric));
  if (stated) return stated.from.startsWith(ANY_YEAR) ? latestOccurrence(stated, today()) : stated;
  const [first, last] = DAYS_AGO[/\b(today|yesterday|(this|last) (week|month))\b/.exec(text)?.[0] ?? ''] ?? [];
  return first === undefined ? undefined : { from: addDays(today(), -first), to: addDays(today(), -(last ?? 0)) };
}

/** 1 inside the period, and falling away outside it: slowly afterwards, since things are written down later. */
export function nearness({ from, to, isYearly }: Period, date: string | null): number {
  if (!date) return 0;
  const daysFrom = (end: string) =>
    (Date.parse(date) - Date.parse(isYearly ? date.slice(0, 4) + end.slice(4) : end)) / DAY;
  return Math.min(1, 2 ** daysFrom(from), 2 ** (-daysFrom(to) / 5));
}

/** Whether the period is so short that a passage dated within it is a hit, whatever words the passage has. */
export function isBrief({ from, to }: Period): boolean {
  return Date.parse(to) - Date.parse(from) <= 31 * DAY;
}
