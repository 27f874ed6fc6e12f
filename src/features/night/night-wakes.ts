// The night's own wakes, and the hard budget that they share.

import { formatUsd } from '../../base/text/quantity.ts';
import type { Assignment } from '../../kernel/api/assignment.ts';
import type { Kind } from '../../kernel/api/kind.ts';
import { allowance, perWake } from '../../kernel/budget/allowance.ts';
import { recordSince, type WakeRecord } from '../../kernel/budget/ledger.ts';
import { readSpending } from '../../kernel/budget/read-spending.ts';
import { tally } from '../../kernel/budget/spending.ts';
import type { Home } from '../../kernel/home/home.ts';
import { readSchedule } from '../../kernel/records/schedule.ts';
import { WRITER } from '../../kernel/records/slots.ts';
import { type WakeResult, wake } from '../../kernel/wake/wake.ts';
import { describeResult } from '../scheduler/report.ts';
import type { Night } from './record.ts';
import type { NightContext } from './stage.ts';

type NightIdentity = Pick<Night, 'id' | 'startedAt'>;

export function wakesOf(home: Home, { id, startedAt }: NightIdentity, kind?: string): WakeRecord[] {
  return recordSince(home, `${startedAt.slice(0, 10)}T00:00:00.000Z`).wakes.filter(
    ({ start }) => start.purpose === 'night' && start.subject === id && start.kind === (kind ?? start.kind),
  );
}

/**
 * The dollars for one more wake, or the reason why there are none. Nights of one day share one budget, so running the
 * night again gains nothing.
 */
export function budgetForNightWake(home: Home, night: NightIdentity, kind: Kind): number | string {
  const { settings } = home;
  if (readSchedule(home)?.paused) return 'The agent is paused.';
  const spending = readSpending(home, home.now(), settings.timezone);
  const decision = allowance(settings, spending, 'night', home.now(), kind);
  if ('refused' in decision) return decision.refused;
  const cap = settings['budget.night.usd'];
  const spent = Math.max(spending.day.night.usd, tally(wakesOf(home, night), []).charged.usd);
  // With under a third of its usual budget, a wake would probably be cut off and have to be paid for again.
  if (cap - spent > Math.min(cap, perWake(settings, kind).usd) / 3) return Math.min(cap - spent, decision.granted.usd);
  return `The night's cap is reached: ${formatUsd(spent)} of ${formatUsd(cap)} (budget.night.usd).`;
}

export async function runNightWake(
  tonight: NightContext,
  kind: Kind,
  assignment: Assignment,
  usd: number,
): Promise<WakeResult> {
  const { home, signal, watch, night } = tonight;
  const result = await wake(home, {
    ...{
      signal,
      watch,
      kind,
      slot: kind.usesSideSlot ? undefined : WRITER,
      purpose: 'night',
      cause: `the night of ${night.id}`,
    },
    assignment: { ...assignment, own: { usd } },
  });
  if (result.landed) tonight.say(describeResult(result));
  signal.throwIfAborted();
  return result;
}
