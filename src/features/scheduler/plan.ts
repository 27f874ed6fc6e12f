// Works out when the chain's next wake is due, and why.

import { MINUTE } from '../../base/text/quantity.ts';
import { nameSome } from '../../base/text/text.ts';
import { iso, wallClock } from '../../base/time/time.ts';
import { usableEngines } from '../../kernel/api/engine.ts';
import { allAppointments, allTriggers } from '../../kernel/api/feature.ts';
import type { Appointment, Trigger } from '../../kernel/api/schedule.ts';
import { nextActive } from '../../kernel/budget/active-hours.ts';
import { allowance } from '../../kernel/budget/allowance.ts';
import type { Purpose } from '../../kernel/budget/ledger.ts';
import { readSpending } from '../../kernel/budget/read-spending.ts';
import type { Spending } from '../../kernel/budget/spending.ts';
import type { Home } from '../../kernel/home/home.ts';
import { currentBlock, longestGap, wakeAfter } from '../../kernel/records/chain.ts';
import { commonOutage, withoutLiftedOutages } from '../../kernel/records/outages.ts';
import { emptySchedule, readSchedule, type Schedule } from '../../kernel/records/schedule.ts';
import type { Settings } from '../../kernel/settings/table.ts';
import { type Holds, holdsOf, waitForEngine } from '../../kernel/wake/engine-choice.ts';
import { type ScheduleOverride, scheduleOverrideOf } from './override.ts';

/**
 * Everything that decides when the next wake is due, read from a home at one moment by `readSchedulerInputs`. `plan` is
 * a pure function of this, so the daemon, `status` and a fleet all arrive at the same answer.
 */
export interface SchedulerInputs {
  now: number;
  settings: Settings;
  schedule: Schedule;
  triggers: Trigger[];
  appointments?: Appointment[];
  spending: Spending;
  /** The ids of the engines that a work wake can use. */
  engines: string[];
  /** What those engines' subscriptions leave for a wake. */
  holds?: Holds;
  override?: ScheduleOverride;
  /** Another keeper has taken over, so this copy never wakes. */
  isDeposed?: boolean;
}

/**
 * The time of the chain's next wake, and its reason. A plan is never stored: `plan` derives it from the stored
 * schedule, the triggers and the appointments. The word has nothing to do with an engine's subscription plan.
 */
export interface Plan {
  /** The wake is due if this is not in the future. */
  at: number;
  cause: string;
  purpose: Purpose;
  /** Why the wake is later than its cause asked for, if it is. */
  delay?: string;
}

/**
 * Delays a plan until an engine is available, the caps have room and, for the agent's own work, the active hours have
 * begun.
 */
function putOff(plan: Plan, inputs: SchedulerInputs): Plan {
  const { now, settings, spending, override } = inputs;
  let result = plan;
  const notBefore = (at: number, delay: string) => {
    if (at > Math.max(result.at, now)) result = { ...result, at, delay };
  };
  // A new message is worth a try after a transient failure, but cannot lift a usage limit or mend a login.
  const wait = waitForEngine(inputs, { purpose: plan.purpose, isPunctual: override?.kind.isPunctual });
  if (wait) notBefore(wait.until, wait.why);
  const decision = allowance(settings, spending, plan.purpose, now, override?.kind);
  if ('until' in decision) notBefore(decision.until, decision.refused);
  if (plan.purpose === 'self')
    notBefore(nextActive(Math.max(result.at, now), settings), 'It waits for the active hours.');
  return result;
}

/**
 * The plan for an override that sets its own time. No trigger brings that time forward, and a failed wake puts it off.
 */
function planOverride({ at, cause }: NonNullable<ScheduleOverride['next']>, inputs: SchedulerInputs): Plan | null {
  if (at === null) return null;
  const block = currentBlock(inputs.schedule, inputs.now);
  const retry = block?.kind === 'transient' ? Date.parse(block.until) : 0;
  const delay = retry > at ? 'The last wake did not finish.' : undefined;
  return putOff({ at: Math.max(at, retry), cause, purpose: 'self', delay }, inputs);
}

/** One wake for all that has come from one source. */
function planTriggers(source: Trigger['source'], news: Trigger[], { now, settings, schedule }: SchedulerInputs): Plan {
  const names = news.map(({ what }) => what);
  const cause = `${nameSome(names, 3)} arrived`;
  const first = news.reduce((earliest, trigger) => Math.min(earliest, trigger.at), Number.POSITIVE_INFINITY);
  if (source === 'owner') return { at: Math.min(first, now), cause, purpose: 'answer' };
  const idle = source === 'agent' ? schedule.idle : 0;
  // An arrival time in the future comes from a wrong clock, and waiting from then could take years.
  const gathered = first > now + MINUTE ? now : Date.parse(wakeAfter(0, cause, idle, settings, first).at);
  const backOff = Date.parse(currentBlock(schedule, now)?.until ?? '') || 0;
  return { at: Math.max(gathered, backOff), cause, purpose: 'self' };
}

/**
 * The plan for one appointment. An owner's date without a time names no hour to wake at, so it waits for the active
 * hours like the agent's own work.
 */
function planAppointment({ at, what, wakes }: Appointment, { now, settings, schedule }: SchedulerInputs): Plan {
  const cause = `the time of ${what}`;
  if (wakes?.isOwners && !wallClock(at, settings.timezone).endsWith('00:00:00'))
    return { at, cause, purpose: 'answer' };
  const last = Math.min(Date.parse(schedule.lastWake ?? '') || 0, now);
  const rested = wakes?.isOwners ? 0 : Date.parse(wakeAfter(0, cause, schedule.idle, settings, last).at);
  const soonest = Math.max(rested, Date.parse(currentBlock(schedule, now)?.until ?? '') || 0);
  const delay = soonest > Math.max(at, now) ? 'It waits for wake.min, or the back-off.' : undefined;
  return { at: Math.max(at, soonest), cause, purpose: 'self', delay };
}

/**
 * The next wake, or null if there is no reason for one. There is only ever one, so however long the machine was
 * asleep, it owes a single wake.
 */
export function plan(inputs: SchedulerInputs): Plan | null {
  const { now, settings, schedule, triggers } = inputs;
  if (!settings['wake.scheduled'] || inputs.isDeposed) return null;
  if (schedule.asked && inputs.override?.next?.at !== null) {
    const at = Math.min(Date.parse(schedule.asked), now);
    return putOff({ at, cause: 'the owner asked', purpose: 'answer' }, inputs);
  }
  if (inputs.override?.next) return planOverride(inputs.override.next, inputs);
  const candidates: Plan[] = [];
  const unseen = triggers.filter(({ key }) => !schedule.seen.includes(key));
  for (const [source, news] of Map.groupBy(unseen, (trigger) => trigger.source))
    candidates.push(planTriggers(source, news, inputs));
  const coming = (inputs.appointments ?? []).filter(({ wakes }) => wakes && !schedule.seen.includes(wakes.key));
  const timed = coming.map((each) => planAppointment(each, inputs)).sort((one, other) => one.at - other.at);
  // Only the first appointment of each purpose is a candidate. Those of one purpose draw on the same share of the
  // budget, so an earlier one is never put off past a later one.
  for (const [, [first]] of Map.groupBy(timed, ({ purpose }) => purpose)) if (first) candidates.push(first);
  if (schedule.next) {
    const at = Date.parse(schedule.next.at);
    const block = currentBlock(schedule, now);
    const isImplausible = at - now > longestGap(settings) + MINUTE && !block;
    // The wake was waiting out an outage, and the owner has since added an engine that has none.
    const isRelieved = block && block.kind !== 'transient' && !commonOutage(schedule, inputs.engines, now);
    candidates.push({ ...schedule.next, at: isImplausible || isRelieved ? now : at });
  }
  const due = (candidate: Plan) => Math.max(candidate.at, now);
  return (
    candidates.map((candidate) => putOff(candidate, inputs)).sort((one, other) => due(one) - due(other))[0] ?? null
  );
}

/** The inputs without the chain's reasons to wake: all that decides when a wake of this kind could start. */
export function readLimits(home: Home, kind?: string): SchedulerInputs {
  const { settings } = home;
  const now = home.now();
  const engines = usableEngines(home, kind);
  return {
    now,
    settings,
    schedule: withoutLiftedOutages(readSchedule(home) ?? emptySchedule(), settings),
    triggers: [],
    spending: readSpending(home, now, settings.timezone),
    engines: engines.map(({ id }) => id),
    holds: holdsOf(engines),
    isDeposed: home.role.kind === 'replaced',
  };
}

export function readSchedulerInputs(home: Home): SchedulerInputs {
  const override = scheduleOverrideOf(home);
  return {
    ...readLimits(home, override?.kind.name),
    triggers: allTriggers(home),
    appointments: allAppointments(home),
    override,
  };
}

export function nextWakeAt(next: Plan | null): string | null {
  return next && iso(next.at);
}

export function describePlan(home: Home, next: Plan | null, { schedule, override }: SchedulerInputs): string {
  if (!home.settings['wake.scheduled']) return 'none, since wake.scheduled is false';
  if (home.role.kind === 'replaced') return 'none, since another keeper has taken over';
  if (schedule.paused) return `paused since ${home.when(schedule.paused.at)}; \`selfsame resume\` lets it wake`;
  if (!next && override) return `none: ${override.next?.cause ?? 'it has no task and no message'}`;
  if (!next)
    return 'none, since there is no reason to wake. Give it one with `selfsame directive add TEXT` or `selfsame send TEXT`';
  const when = next.at <= home.now() ? 'due now' : home.when(next.at);
  return `${when}: ${next.cause}${next.delay ? `. ${next.delay.replace(/\.$/, '')}` : ''}`;
}
