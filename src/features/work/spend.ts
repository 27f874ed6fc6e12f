// Costs outside the engine, such as a paid API call or an action, and the `spend` operation that books them.

import { formatUsd } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { operation, type Reply, type ToolContext } from '../../kernel/api/operation.ts';
import { dayLimits } from '../../kernel/budget/allowance.ts';
import { appendRow, dayPath, type SpendRow } from '../../kernel/budget/ledger.ts';
import { readSpending } from '../../kernel/budget/read-spending.ts';
import { deferRow } from '../../kernel/home/deferred-rows.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { dollars } from '../../kernel/settings/types.ts';

const MOST_USD = 100_000;
const DESCRIPTION_LENGTH = 500;

/** Who is spending: a wake, an action's request or `owner`. What a wake causes also counts against its own cap. */
export interface Spender {
  by: string;
  meter?: ToolContext<never>['meter'];
}

/**
 * The dollars left under the tightest cap, and that cap in words. A wake has only its own cap to mind, since its
 * dollars were reserved from the day's and the month's when it began.
 */
function room(home: Home, { meter }: Spender): { usd: number; cap: string } {
  if (meter) return { usd: meter.usdLeft, cap: 'this wake' };
  const { settings } = home;
  const { day, month } = readSpending(home, home.now(), settings.timezone);
  const today = { usd: dayLimits(settings, 'owner').usd - day.charged.usd, cap: 'today (budget.day.usd)' };
  const thisMonth = { usd: settings['budget.month.usd'] - month.charged.usd, cap: 'this month (budget.month.usd)' };
  return today.usd <= thisMonth.usd ? today : thisMonth;
}

export function requireRoom(home: Home, spender: Spender, what: string, usd: number): void {
  if (usd <= 0) return;
  const left = room(home, spender);
  if (usd <= left.usd + 1e-9) return;
  throw new Refusal(
    `${what} costs ${formatUsd(usd)}, and ${formatUsd(Math.max(0, left.usd))} is left for ${left.cap}.`,
  );
}

function rowFor(home: Home, { by }: Spender, what: string, usd: number): SpendRow {
  return { event: 'spend', at: iso(home.now()), usd, what, by };
}

export function book(tx: Transaction, spender: Spender, what: string, usd: number): void {
  appendRow(tx, rowFor(tx.home, spender, what, usd));
  spender.meter?.book(usd);
}

function readAmount(text: string, { by }: Spender): number {
  const isCorrection = text.startsWith('-');
  const usd = dollars.read(text.replace(/^-/, ''));
  if (!usd || usd > MOST_USD) {
    const expected = `dollars above 0 and up to ${MOST_USD}, such as 0.40`;
    throw new Refusal(`\`usd\` must be ${expected}, not \`${oneLine(text, 40)}\`.`, undefined, 'usage');
  }
  if (isCorrection && by !== 'owner') throw new Refusal('Only the owner can take a cost back.');
  return isCorrection ? -usd : usd;
}

/**
 * Books a cost, or with `check` only tests that it fits. Money that is already spent is booked even past a cap, and at
 * once, so that no crash can lose it.
 */
export async function spendAs(
  home: Home,
  spender: Spender,
  input: { usd: string; what: string; check: boolean },
): Promise<Reply> {
  const usd = readAmount(input.usd, spender);
  if (input.check) {
    requireRoom(home, spender, 'That', usd);
    return { data: { usd, booked: false }, text: `${formatUsd(usd)} fits. Nothing was booked.` };
  }
  // A cost must not go unbooked for the sake of its description.
  const what = oneLine(home.secrets().redactWords(input.what), DESCRIPTION_LENGTH) || '(no description)';
  const amount = formatUsd(Math.abs(usd));
  let hasBegun = false;
  await transact(home, (tx) => {
    hasBegun = true;
    const booked = usd < 0 ? readSpending(home, home.now(), home.settings.timezone).month.outside : 0;
    if (booked + usd < -1e-9) throw new Refusal(`Only ${formatUsd(booked)} of outside costs is booked this month.`);
    book(tx, spender, what, usd);
    const message = `${usd < 0 ? 'Take back' : 'Book'} ${amount}: ${oneLine(what, 60)}`;
    return tx.commit(message, spender.by === 'owner' ? 'owner' : 'agent');
  }).catch((error) => {
    // The transaction could not begin. The owner can mend the cause and ask again, but a wake or an action would be
    // over by then, so its row is kept for a later commit.
    if (hasBegun || spender.by === 'owner') throw error;
    deferRow(home, dayPath(home.today()), rowFor(home, spender, what, usd));
    spender.meter?.book(usd);
  });
  const left = room(home, spender);
  const outlook =
    left.usd < -1e-9
      ? `That passes the cap for ${left.cap}${spender.meter ? ', which now ends' : ''}.`
      : `${formatUsd(Math.max(0, left.usd))} is left for ${left.cap}.`;
  return {
    data: { usd, booked: true, left: left.usd },
    text: `${usd < 0 ? 'Took back' : 'Booked'} ${amount}. ${outlook}`,
  };
}

export const spend = operation({
  name: 'spend',
  summary: "Book a cost outside the engine, such as a paid API call, against the wake's, day's and month's caps.",
  help: { heading: 'work' },
  parameters: {
    usd: { help: 'Dollars, such as 0.40. The owner takes a cost back with -0.40.', position: 'word' },
    what: { help: 'What it is for.', position: 'prose' },
    check: { help: 'Book nothing, and fail unless it would fit. Use this before you pay.', type: 'flag' },
  },
  isReport: true,
  owner: ({ home }, input) => spendAs(home, { by: 'owner' }, input),
  wake: ({ home, wake, meter }, input) => spendAs(home, { by: wake.id, meter }, input),
});
