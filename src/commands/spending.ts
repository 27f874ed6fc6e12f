import { readDay } from '../budget/ledger.ts';
import { describeTotal, knownTotal, type Tally, tally } from '../budget/spending.ts';
import { plural } from '../home/quantity.ts';
import { Refusal } from '../home/refusal.ts';
import { columns } from '../home/text.ts';
import { addDays } from '../home/time.ts';
import { readSituation } from '../schedule/plan.ts';
import { operation } from '../wake/operation.ts';
import { spendData, spendLines } from './status.ts';

const MOST_DAYS = 366;

const describe = (total: Tally) => `${describeTotal(total, 'usd')}, ${plural(total.charged.wakes, 'wake')}`;
const figures = (total: Tally) => ({ usd: knownTotal(total, 'usd'), wakes: total.charged.wakes });

export const spending = operation({
  name: 'spending',
  summary: 'Show what it has cost: today and this month against the caps, then by day and by kind of wake.',
  parameters: { days: { help: 'How many days; 7 if left out.', type: 'count', optional: true } },
  owner({ home, features }, { days: count = 7 }) {
    if (count > MOST_DAYS) throw new Refusal(`\`days\` may be at most ${MOST_DAYS}.`, undefined, 'usage');
    const situation = readSituation(home, features);
    const days = Array.from({ length: count }, (_, back) => addDays(home.today(), -back))
      .map((date) => ({ date, ...readDay(home, date) }))
      .filter(({ wakes, spends }) => wakes.length + spends.length > 0);
    const byDay = days.map(({ date, wakes, spends }) => [date, tally(wakes, spends)] as const);
    const kinds = Map.groupBy(
      days.flatMap(({ wakes }) => wakes),
      ({ start }) => start.kind,
    );
    const byKind = [...kinds].map(([kind, wakes]) => [kind, tally(wakes, [])] as const);
    const table = (title: string, rows: (readonly [string, Tally])[]) =>
      rows.length > 0 ? [`${title}\n${columns(rows.map(([name, total]) => [name, describe(total)]))}`] : [];
    const text = [
      columns(spendLines(situation)),
      ...table(`The last ${plural(count, 'day')}`, byDay),
      ...table('By kind of wake', byKind),
    ].join('\n\n');
    const data = {
      day: spendData(situation.spending.day),
      month: spendData(situation.spending.month),
      days: byDay.map(([date, total]) => ({ date, ...figures(total) })),
      kinds: byKind.map(([kind, total]) => ({ kind, ...figures(total) })),
    };
    return { data, text };
  },
});
