// `life run`: days one after another, as fast as the budget allows.

import { plural, SECOND } from '../../base/text/quantity.ts';
import { pause } from '../../base/time/pause.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { allowance } from '../../kernel/budget/allowance.ts';
import type { PlanUse } from '../../kernel/budget/plan-windows.ts';
import { waitForEngine } from '../../kernel/wake/engine-choice.ts';
import { checkUp } from '../alerts/check-up.ts';
import { readSchedulerInputs } from '../scheduler/plan.ts';
import { describeResult } from '../scheduler/report.ts';
import { DAY } from './day.ts';
import { isDeathDue } from './death.ts';
import { EPITAPH } from './epitaph.ts';
import { liveDay } from './living.ts';
import { isPushOwed, publish } from './publishing.ts';
import { currentLife } from './record.ts';

const FAILURES = 5;
const LAST_PUSHES = 3;
/** The owner has asked for these days, but not for their own share of a plan to go on them. */
const DRAWER: PlanUse = { purpose: 'self', isPunctual: true };

export interface Ran {
  days: number;
  /** The generations that ended. */
  ended: number[];
  /** Why it stopped short. */
  stopped: string | null;
  warnings: string[];
}

/** What only time will lift. */
function obstacle({ home }: JobContext): string | undefined {
  home.reload();
  const inputs = readSchedulerInputs(home);
  const { settings, spending, schedule, now } = inputs;
  if (schedule.paused || isDeathDue(home)) return undefined;
  const decision = allowance(settings, spending, 'owner', now, DAY);
  const wait = waitForEngine(inputs, DRAWER);
  const until = (instant: number | string) =>
    `Waiting until ${home.when(instant).slice(0, 16)}. Ctrl-C stops, and loses nothing.`;
  if ('until' in decision) return `${decision.refused} ${until(decision.until)}`;
  return wait && !wait.isLogin ? `${wait.why} ${until(wait.until)}` : undefined;
}

async function pushAtLast(context: JobContext): Promise<string[]> {
  let fault: string | undefined;
  for (let tries = 0; tries < LAST_PUSHES && isPushOwed(context.home) && !context.signal.aborted; tries++) {
    await pause(tries * SECOND, context.signal);
    fault = await publish(context);
  }
  return fault ? [fault] : [];
}

export async function runLives(
  context: JobContext,
  generations: number,
  mostDays = Number.POSITIVE_INFINITY,
): Promise<Ran> {
  const { home, signal, say } = context;
  const first = currentLife(home).generation;
  const last = first + generations - 1;
  let [days, failures, lastSaid, stopped] = [0, 0, '', null as string | null];
  const isOver = () => days >= mostDays || currentLife(home).generation > last;

  while (!stopped && !signal.aborted && !isOver()) {
    const [before, blocked] = [currentLife(home), obstacle(context)];
    const result = blocked ? undefined : await liveDay({ ...context, planUse: DRAWER }, 'owner', last);
    if (!result || result.outcome === 'busy') {
      const why = blocked ?? `${result?.reason} Waiting.`;
      if (why !== lastSaid) say(why);
      lastSaid = why;
      await pause(SECOND, signal);
      continue;
    }
    const after = currentLife(home);
    const isCounted = after.generation > before.generation || after.days.length > before.days.length;
    // The reply names the generations that have ended.
    if (result.landed)
      say(describeResult({ ...result, reports: result.reports.filter((line) => !line.includes(EPITAPH)) }));
    if (result.landed && isCounted) days++;
    failures++;
    if (isCounted || signal.aborted || obstacle(context)) failures = 0;
    else if (!result.landed || result.outcome === 'needs-login') stopped = result.reason;
    else if (failures >= FAILURES)
      stopped = `${plural(failures, 'day')} in a row did not count. The last: ${result.reason}`;
    else await pause(SECOND * 2 ** (failures - 1), signal);
  }

  if (stopped) await checkUp(home);
  const ended = Array.from({ length: currentLife(home).generation - first }, (_, at) => first + at);
  return {
    days,
    ended,
    stopped: isOver() ? null : (stopped ?? 'It was told to stop.'),
    warnings: await pushAtLast(context),
  };
}
