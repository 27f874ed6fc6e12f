// The `spending` command.

import { lookAt } from '../../base/files/files.ts';
import { plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { columns } from '../../base/text/text.ts';
import { addDays } from '../../base/time/time.ts';
import { operation } from '../../kernel/api/operation.ts';
import { DAYS_KEPT, type DaySum, daySums } from '../../kernel/budget/day-sums.ts';
import { dayPath, ledgerDates, readDay } from '../../kernel/budget/ledger.ts';
import { describeTotal, knownTotal, type Tally, tally } from '../../kernel/budget/spending.ts';
import type { Home } from '../../kernel/home/home.ts';
import { readSchedulerInputs } from '../scheduler/plan.ts';
import { spendLines } from './describing.ts';

const MOST_DAYS = DAYS_KEPT;

function sumUp(date: string, { total: ofWakes, spends, wakes, unfinished, landed, kinds }: DaySum) {
  const total = tally([], spends, [ofWakes]);
  return {
    date,
    usd: knownTotal(total, 'usd'),
    tokens: knownTotal(total, 'tokens'),
    wakesOfUnknownCost: total.unknown.usd,
    outside: total.outside,
    charged: total.charged,
    wakes,
    unfinished,
    landed,
    kinds,
  };
}

/** One day's totals, as `spending --json` gives them and the dashboard charts them. */
export type DaySpent = ReturnType<typeof sumUp>;

/**
 * Day totals by date, for a process that is asked repeatedly, such as the dashboard's server, in a copy where no wake
 * keeps the stored sums up to date. The cache holds one home's days, and is cleared when it outgrows what can be asked
 * for.
 */
const cachedDays = new Map<string, { stamp: string; day: DaySpent }>();

function dayOf(home: Home, date: string, sumOf: (date: string) => DaySum): DaySpent {
  const file = lookAt(home.path(dayPath(date)));
  const stamp = [home.root, file?.size, file?.mtimeMs].join();
  const found = cachedDays.get(date);
  if (found?.stamp === stamp) return found.day;
  if (cachedDays.size > 2 * MOST_DAYS) cachedDays.clear();
  const day = sumUp(date, sumOf(date));
  cachedDays.set(date, { stamp, day });
  return day;
}

function breakdown(home: Home, dates: string[]): string[] {
  const days = dates
    .map((date) => ({ date, ...readDay(home, date) }))
    .filter(({ wakes, spends }) => wakes.length + spends.length > 0)
    .reverse();
  if (days.length === 0) return [];
  const row = (name: string, total: Tally) => [
    name,
    `${describeTotal(total, 'usd')}, ${plural(total.charged.wakes + total.replies, 'wake')}`,
  ];
  const kinds = Map.groupBy(
    days.flatMap(({ wakes }) => wakes),
    ({ start }) => start.kind,
  );
  return [
    `By day\n${columns(days.map(({ date, wakes, spends }) => row(date, tally(wakes, spends))))}`,
    ...(kinds.size > 0
      ? [`By kind of wake\n${columns([...kinds].map(([kind, some]) => row(kind, tally(some, []))))}`]
      : []),
  ];
}

export const spending = operation({
  name: 'spending',
  summary: 'Show what it has cost: today and this month against the caps, then by day and by kind of wake.',
  help: { heading: 'review' },
  page: { reads: ['days'] },
  parameters: {
    days: { help: `How many days; 7 if left out, and at most ${MOST_DAYS}.`, type: 'count', optional: true },
  },
  owner({ home }, { days = 7 }) {
    if (days > MOST_DAYS) throw new Refusal(`\`days\` may be at most ${MOST_DAYS}.`, undefined, 'usage');
    const today = home.today();
    const first = ledgerDates(home)[0];
    const dates = Array.from({ length: days }, (_, index) => addDays(today, index + 1 - days)).filter(
      (date) => first && date >= first,
    );
    const sumOf = daySums(home);
    return {
      data: dates.map((date) => dayOf(home, date, sumOf)),
      // A getter, since the dashboard asks for a year of days and never reads the text.
      get text() {
        return [columns(spendLines(readSchedulerInputs(home))), ...breakdown(home, dates)].join('\n\n');
      },
    };
  },
});
