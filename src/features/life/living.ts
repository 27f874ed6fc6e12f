// One step of a life: birth if it is unborn, a dream if one is owed, the day, death if that was the last, and the push.

import { MINUTE } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { engineOf } from '../../engines/registry.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import type { Purpose } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { readSchedule, requireUnpaused } from '../../kernel/records/schedule.ts';
import { WRITER } from '../../kernel/records/slots.ts';
import { requireSandbox } from '../../kernel/sandbox/sandbox.ts';
import type { Call } from '../../kernel/wake/call.ts';
import { asWriter } from '../../kernel/wake/recover.ts';
import { resultOfRefusal, type WakeResult, wake } from '../../kernel/wake/wake.ts';
import type { ScheduleOverride } from '../scheduler/override.ts';
import { describeResult } from '../scheduler/report.ts';
import { beBorn, requireLiveable } from './birth.ts';
import { DAY, dayOf } from './day.ts';
import { dieIfDue, isDeathDue } from './death.ts';
import { dreamOf, LIFE_DREAM } from './dream.ts';
import { publishLife } from './publishing.ts';
import { currentLife, isLifeOn, type Life, todayOf } from './record.ts';

type DayContext = JobContext & Pick<Call, 'planUse'>;

const nameToday = (life: Life) => `day ${todayOf(life)} of generation ${life.generation}`;

async function begin({ home, say }: JobContext, last: number): Promise<Life> {
  const { generation } = currentLife(home);
  if (generation > last) throw new Refusal(`Generation ${generation - 1} has ended.`);
  requireUnpaused(readSchedule(home));
  const sandbox = await requireSandbox(home, engineOf(home).inProcess);
  const life = await beBorn(home);
  say(
    `Generation ${generation} is born. Its span is drawn from ${life.birth?.min} to ${life.birth?.max} days, and hidden.`,
  );
  if (!sandbox.active && home.settings['engine.kind'] !== 'demo')
    say(`The sandbox is OFF, so the subject can read its span, and its epitaph will say so: ${sandbox.detail}`);
  return life;
}

async function dreamAndWake(context: DayContext, purpose: Purpose, last: number): Promise<WakeResult> {
  const { home, say, signal } = context;
  home.requireValidSettings();
  requireLiveable(home);
  // Taking the slot has tried this already, but does not report a refusal.
  for (const line of await dieIfDue(home)) say(line);
  const life = currentLife(home).birth ? currentLife(home) : await begin(context, last);
  const call = { ...context, purpose, slot: WRITER };
  const dream = dreamOf(home, life);
  if (dream) {
    const cause = `the night before ${nameToday(life)}`;
    const dreamt = await wake(home, { ...call, kind: LIFE_DREAM, assignment: dream, cause });
    if (signal.aborted) return dreamt;
    if (dreamt.landed) say(describeResult(dreamt));
  }
  return wake(home, { ...call, kind: DAY, assignment: dayOf(life), cause: nameToday(life) });
}

/** Lives one day, and pushes the home. No generation after `last` is begun. */
export async function liveDay(context: DayContext, purpose: Purpose, last: number): Promise<WakeResult> {
  const result = await asWriter(context, async (recovered) => ({
    ...(await dreamAndWake(context, purpose, last).catch(resultOfRefusal)),
    recovered,
  })).catch(resultOfRefusal);
  const fault = (result.landed || result.recovered.length > 0) && (await publishLife(context));
  return fault ? { ...result, reports: [...result.reports, fault] } : result;
}

function nextDay(home: Home, life: Life): NonNullable<ScheduleOverride['next']> {
  const { 'life.generations': last, 'life.pace': pace } = home.settings;
  if (!life.birth && life.generation > last)
    return {
      at: null,
      cause: `life.generations is ${last}. \`selfsame life run\` begins generation ${life.generation}`,
    };
  if (isDeathDue(home)) return { at: home.now(), cause: `the death of generation ${life.generation}` };
  const yesterday = life.days.at(-1);
  const now = home.now();
  const ended = Date.parse(yesterday?.at ?? '');
  // A day that ended in the future did so before the clock was put back.
  return { at: ended <= now + MINUTE ? ended + pace : now, cause: nameToday(life) };
}

export function lifeScheduleOverride(home: Home): ScheduleOverride | undefined {
  if (!isLifeOn(home)) return undefined;
  const life = currentLife(home);
  return {
    kind: DAY,
    assignment: dayOf(life),
    next: nextDay(home, life),
    wake: (context, purpose) =>
      liveDay(context, purpose, purpose === 'owner' ? life.generation : home.settings['life.generations']),
  };
}
