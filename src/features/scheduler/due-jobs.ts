// What a home has to do, now and later. The daemon and a fleet's workers both go by it.

import { formatDuration, MINUTE } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { allJobs } from '../../kernel/api/feature.ts';
import type { JobContext, ScheduledJob } from '../../kernel/api/schedule.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import { asWriter, needsRecovery } from '../../kernel/wake/recover.ts';
import { wake } from '../../kernel/wake/wake.ts';
import { WORK } from '../wakes/kinds.ts';
import type { ScheduleOverride } from './override.ts';
import { type Plan, plan, readSchedulerInputs, type SchedulerInputs } from './plan.ts';
import { describeRecovery, describeResult } from './report.ts';

/**
 * Every job of a home at one moment, split into those that are due and those that are not. The jobs are the features'
 * alarms and scheduled jobs, and the chain's next wake, which `plan` worked out as `next` from `inputs`.
 */
export interface Agenda {
  inputs: SchedulerInputs;
  next: Plan | null;
  /** In the order in which they are tried. The chain's next wake is one of them. */
  due: ScheduledJob[];
  later: ScheduledJob[];
}

function chainJob(due: Plan, override: ScheduleOverride | undefined): ScheduledJob {
  return {
    at: due.at,
    isChain: true,
    async run(context) {
      const late = context.home.now() - due.at;
      const cause =
        late > 5 * MINUTE
          ? `${due.cause} (${formatDuration(late)} ago; one wake stands for any missed since)`
          : due.cause;
      const result = await (override?.wake(context, due.purpose, cause) ??
        wake(context.home, { ...context, kind: WORK, purpose: due.purpose, cause }));
      context.say(describeResult(result));
      return Boolean(result.landed);
    },
  };
}

/** Jobs that need no wake, and so are also done under a pause, during a wake or a night, and by the watchdog. */
export const ALARMS = new ExtensionPoint<(home: Home) => ScheduledJob[]>('listing its alarms');

function allAlarms(home: Home): ScheduledJob[] {
  return ALARMS.collect(home, (alarmsOf) => alarmsOf(home)).map((alarm) => ({ ...alarm, needsNoWake: true }));
}

/** Runs every alarm that is due. Returns the time of the next. */
export async function runDueAlarms(context: JobContext): Promise<number> {
  const { home } = context;
  for (;;) {
    const alarms = allAlarms(home);
    const due = alarms.filter(({ at }) => at <= home.now());
    if (!(await doOneOf(due, context))) return Math.min(...alarms.map(({ at }) => at));
  }
}

export function readAgenda(home: Home, isBlocked: boolean): Agenda {
  const inputs = readSchedulerInputs(home);
  const next = plan(inputs);
  const { paused } = inputs.schedule;
  const jobs = (paused || !home.settings['wake.scheduled'] ? [] : allJobs(home))
    .filter((job) => !isBlocked || job.needsNoWake)
    .sort((one, other) => one.at - other.at);
  const chain = next && !isBlocked && !paused ? [chainJob(next, inputs.override)] : [];
  // An urgent job goes before the chain's wake, and an answer to the owner before any other job. Otherwise what has
  // waited longest goes first, so that neither a busy chain nor a slow routine starves the other.
  const goesFirst = ({ at, isUrgent }: ScheduledJob) =>
    isUrgent || !next || next.at > inputs.now || (next.purpose === 'self' && at <= next.at);
  const all = [...allAlarms(home), ...jobs.filter(goesFirst), ...chain, ...jobs.filter((job) => !goesFirst(job))];
  // The clock is read again, since a job that is due "now" may have read it a moment after `inputs.now`.
  const now = home.now();
  const isDue = ({ at }: ScheduledJob) => at <= now;
  return { inputs, next, due: all.filter(isDue), later: all.filter((job) => !isDue(job)) };
}

/**
 * Runs the first of `jobs` that can start, and returns false if none can. A job that throws does not keep the next from
 * being tried, and its error is thrown only if none starts.
 */
export async function doOneOf(jobs: ScheduledJob[], context: JobContext): Promise<boolean> {
  const errors: unknown[] = [];
  for (const job of jobs) {
    if (context.signal.aborted) break;
    try {
      if (!(await job.run(context))) continue;
    } catch (error) {
      errors.push(error);
      continue;
    }
    for (const error of errors)
      context.say(`Error, and it will try again: ${context.home.secrets().redact(explain(error))}`);
    return true;
  }
  if (errors.length > 0) throw errors[0];
  return false;
}

/** Lands the wakes that a crash interrupted, and reports each. Call this before `readAgenda`. */
export async function recoverFirst({ say, ...context }: Omit<JobContext, 'watch'>): Promise<void> {
  if (!needsRecovery(context.home)) return;
  await asWriter(context, (landed) => {
    for (const each of landed) say(describeRecovery(each));
  });
}
