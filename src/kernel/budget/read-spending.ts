import { addDays, instantOf, localDate } from '../../base/time/time.ts';
import type { Home } from '../home/home.ts';
import { daySums } from './day-sums.ts';
import { ledgerDates, readDay } from './ledger.ts';
import { type Spending, tally } from './spending.ts';

/**
 * Today's and this month's spending, from the ledger. A wake counts toward the day on which it began. Only this month's
 * files are read.
 */
export function readSpending(home: Home, now: number, zone: string): Spending {
  const today = localDate(now, zone);
  const first = `${today.slice(0, 8)}01`;
  // A day either side, in case the owner has changed zone since the files were named.
  const oldest = addDays(first, -1);
  const newest = addDays(today, 1);
  const sumOf = daySums(home);
  const days = ledgerDates(home)
    .filter((date) => date >= oldest && date <= newest)
    .map((date) => ({ date, ...sumOf(date) }));
  const since = (start: string) => {
    const from = instantOf(start, 0, zone);
    const to = instantOf(newest, 0, zone);
    const isWithin = (instant: number) => instant >= from && instant < to;
    const parts = days.flatMap(({ date, span, total }) => {
      if (span.every(isWithin)) return total;
      if (span.every((instant) => instant < from)) return [];
      const wakes = readDay(home, date).wakes.filter(({ start }) => isWithin(Date.parse(start.at)));
      return tally(wakes, []);
    });
    const spends = days.flatMap((day) => day.spends).filter(({ at }) => isWithin(Date.parse(at)));
    return tally([], spends, parts);
  };
  return { day: since(today), month: since(first), unreadable: days.flatMap((day) => day.unreadable) };
}
