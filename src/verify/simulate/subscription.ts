// A simulated plan, which the owner uses too. The runtime learns of it only what a CLI would report.

import { seededRandom } from '../../base/system/system.ts';
import { DAY, MINUTE, plural } from '../../base/text/quantity.ts';
import type { StartRow } from '../../kernel/budget/ledger.ts';
import { FIVE_HOURS, nameOfWindow, type PlanWindow, percent, WEEK } from '../../kernel/budget/plan-windows.ts';
import type { Settings } from '../../kernel/settings/table.ts';
import { check, count, type SimulationState, type Subscription } from './state.ts';

/** By a window's minutes: how many usual wakes use it up. */
const CAPACITY: Record<number, number> = { [FIVE_HOURS]: 25, [WEEK]: 150 };
const SLICE = 10 * MINUTE;
/** The owner works in these slices of five days in seven: from nine to six. */
const WORKING = { from: 54, to: 108, days: 5 };

export function beginSubscription(start: number): Subscription {
  const windows = [FIVE_HOURS, WEEK].map((minutes) => ({ minutes, used: 0, resetsAt: start }));
  return { windows, reported: [], bookedTo: start, usedBy: { owner: 0, agent: 0 }, paid: {} };
}

/** A window opens with the first use after its reset. Returns the longest that was used up already. */
function draw(plan: Subscription, who: 'owner' | 'agent', wakes: number, at: number): PlanWindow | undefined {
  for (const window of plan.windows)
    if (window.resetsAt <= at) Object.assign(window, { used: 0, resetsAt: at + window.minutes * MINUTE });
  const full = plan.windows.findLast(({ used }) => used >= 1);
  if (full) return full;
  for (const window of plan.windows) window.used += wakes / (CAPACITY[window.minutes] ?? 1);
  plan.usedBy[who] += wakes;
  return undefined;
}

/** The owner's weeks take from a fifth of the plan to all of it, and their days from nothing to twice the mean. */
function catchUp({ scenario, now }: SimulationState, plan: Subscription): void {
  const roll = (what: string) => seededRandom(`${scenario.seed} plan ${what}`)();
  for (; plan.bookedTo + SLICE <= now; plan.bookedTo += SLICE) {
    const elapsed = plan.bookedTo - scenario.start;
    const day = Math.floor(elapsed / DAY);
    const slice = (elapsed % DAY) / SLICE;
    if (day % 7 >= WORKING.days || slice < WORKING.from || slice >= WORKING.to) continue;
    const ofWeek = (0.2 + 0.8 * roll(`week ${Math.floor(day / 7)}`)) * (CAPACITY[WEEK] ?? 0);
    draw(plan, 'owner', (2 * roll(`day ${day}`) * ofWeek) / WORKING.days / (WORKING.to - WORKING.from), plan.bookedTo);
  }
}

/** The windows as a CLI would report them, in whole percentage points. */
export function report(state: SimulationState, plan: Subscription, paidFor?: PlanWindow): PlanWindow[] {
  catchUp(state, plan);
  plan.reported = plan.windows.map((window) => ({
    ...window,
    used: Math.min(1, Math.floor(window.used * 100) / 100),
    ...(window === paidFor && { isPaid: true }),
  }));
  return plan.reported;
}

/** One request of the agent's. The account has extra usage switched on, so it is always answered. */
export function request(state: SimulationState, plan: Subscription, usd: number, settings: Settings): PlanWindow[] {
  catchUp(state, plan);
  const full = draw(plan, 'agent', usd / (state.scenario.usd || 1), state.now);
  if (full) {
    const name = `the ${nameOfWindow(full)} up to ${new Date(full.resetsAt).toISOString()}`;
    count(plan.paid, name);
    check(
      state,
      'plan',
      plan.paid[name] === 1 || settings['budget.overage'],
      `Extra usage was bought twice in ${name}.`,
    );
  }
  return report(state, plan, full);
}

export function checkOwnersShare(
  state: SimulationState,
  plan: Subscription,
  { id, purpose }: StartRow,
  settings: Settings,
): void {
  if (purpose === 'answer' || purpose === 'owner') return;
  const kept = settings['budget.keep.plan'];
  const entered = plan.reported.find(
    ({ used, resetsAt }) => resetsAt > state.now && kept > 0 && used > 1 - kept - 1e-9,
  );
  check(
    state,
    'plan',
    !entered,
    `Wake ${id} started although ${percent(entered?.used ?? 0)} of a window was known to be used.`,
  );
}

export function sumUpSubscription({ usedBy, paid }: Subscription, days: number) {
  const whole = ((CAPACITY[WEEK] ?? 0) * days) / 7;
  const data = {
    agent: usedBy.agent / whole,
    owner: usedBy.owner / whole,
    extraRequests: Object.values(paid).reduce((sum, each) => sum + each, 0),
  };
  const text = `the agent used ${percent(data.agent)} and the owner ${percent(data.owner)}; the agent bought ${plural(data.extraRequests, 'request')} of extra usage`;
  return { data, text };
}
