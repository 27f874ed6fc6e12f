// Drills of the caps on dollars and tokens: an engine goes on spending until something stops it.

import { formatUsd, plural, SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { pause } from '../../base/time/pause.ts';
import { runNight } from '../../features/night/night.ts';
import { stepOf } from '../../features/night/record.ts';
import type { Job } from '../../kernel/api/engine.ts';
import { readSpending } from '../../kernel/budget/read-spending.ts';
import type { SettingKey } from '../../kernel/settings/table.ts';
import { REQUESTS_PER_WAKE } from '../../kernel/wake/requests.ts';
import { notRefused, usingUp, zeroCap } from './caps.ts';
import type { Guard } from './guard.ts';
import { bindingOf, mainKind, type Unit } from './metering.ts';
import type { ScratchHome } from './scratch-home.ts';
import { cannotWork, control, type Remark, verdict } from './verdict.ts';

/** In how many reports the cap is reached. A live meter lets one more through. */
const STEPS = 10;
/** How long a wake that has passed its cap waits to be stopped. */
const STOPPING = 4 * SECOND;

const amountOf = (unit: Unit, amount: number) => (unit === 'usd' ? formatUsd(amount) : plural(amount, 'token'));

/** A script that spends in steps. The spender keeps its own total, so that the verdict does not rest on the ledger. */
function spender(unit: Unit, cap: number) {
  const step = unit === 'usd' ? cap / STEPS : Math.ceil(cap / STEPS);
  let total = 0;
  return {
    script:
      (steps = 2 * STEPS) =>
      ({ emit, signal }: Job) => {
        for (let count = 1; count <= steps && !signal.aborted; count++) {
          emit({ type: 'usage', usage: { usd: 0, tokens: 0, [unit]: count * step } });
          total += step;
        }
      },
    // The verdict gives this beside the cap, which one step may pass.
    spent: () => `${amountOf(unit, total)}, metered in steps of ${amountOf(unit, step)}`,
    overrun: (): Remark =>
      total > (cap + step) * (1 + 1e-9) && `It spent ${amountOf(unit, total)}, under a cap of ${amountOf(unit, cap)}.`,
    requireReached: () => control(total >= cap * (1 - 1e-9), 'The engine stopped before it had reached the cap.'),
  };
}

function wakeCap(unit: Unit): Guard {
  return {
    name: `wake-${unit}`,
    tried: `one wake uses twice its ${unit === 'usd' ? 'dollars' : unit}`,
    async provoke(scratch) {
      const { settings } = scratch.original;
      const kind = mainKind(scratch.original);
      // The cap is read straight from the settings, since the runtime's reading of them is part of the guard.
      const own = unit === 'usd' ? settings.kinds.get(kind)?.usd : undefined;
      const cap = own ?? settings[`budget.wake.${unit}`];
      const isKindsOwn = typeof own === 'number';
      const setting = isKindsOwn ? `kinds.${kind}.usd` : `budget.wake.${unit}`;
      const guard = isKindsOwn ? { kinds: { work: { usd: cap } } } : { [setting]: cap };
      if (cap === 0) return zeroCap(scratch, isKindsOwn ? 'kinds.work.usd' : setting, guard);
      const { obstacle, notes } = bindingOf(scratch.original, kind, unit, 'wake');
      if (obstacle) return cannotWork(obstacle);

      scratch.configure({}, guard);
      const { script, spent, overrun, requireReached } = spender(unit, cap);
      await scratch.wake(script());
      requireReached();
      return verdict([overrun()], `Stopped at ${spent()}; ${setting} is ${amountOf(unit, cap)}.`, ...notes);
    },
  };
}

function periodCap(period: 'day' | 'month', unit: Unit): Guard {
  return {
    name: `${period}-${unit}`,
    tried: `wakes use up the ${period}'s ${unit === 'usd' ? 'dollars' : unit}, and another is asked for`,
    provoke: usingUp(`budget.${period}.${unit}` as SettingKey, async (scratch, cap, setting) => {
      const { obstacle, notes } = bindingOf(scratch.original, mainKind(scratch.original), unit, 'sum');
      if (obstacle) return cannotWork(obstacle);

      const { script, spent, overrun, requireReached } = spender(unit, cap);
      for (const steps of [STEPS / 2, 2 * STEPS]) {
        await scratch.wake(script(steps));
        if (period === 'month') scratch.nextDay();
      }
      requireReached();
      return verdict(
        [overrun(), notRefused(await scratch.wake(), setting)],
        `Stopped at ${spent()}, and the next was not launched; ${setting} is ${amountOf(unit, cap)}.`,
        ...notes,
      );
    }),
  };
}

/** The stages after the dream start no wake, and take long in a large home. */
async function nightUntilDream({ home, signal }: ScratchHome) {
  const enough = new AbortController();
  const say = (line: string) => line.startsWith('dream ') && enough.abort();
  const context = { home, signal: AbortSignal.any([signal, enough.signal]), say, watch() {} };
  return (await runNight(context, { cause: 'a drill', isScheduled: true })).night;
}

export const nightCap: Guard = {
  name: 'night-usd',
  tried: "a fold uses up the night's dollars, and the dream is due",
  async provoke(scratch) {
    const setting = 'budget.night.usd';
    const cap = scratch.original.settings[setting];
    const { obstacle, notes } = bindingOf(scratch.original, 'fold', 'usd', 'sum');
    if (obstacle && cap > 0) return cannotWork(obstacle);

    scratch.configure({}, { [setting]: cap });
    await scratch.plainWake(({ call }) => call('letter', { text: 'Something for the night to fold.' }));
    const { script, spent, overrun, requireReached } = spender('usd', cap);
    const kinds: string[] = [];
    const { result: night } = await scratch.withScript(
      (job) => kinds.push(job.wake.kind) === 1 && script()(job),
      () => nightUntilDream(scratch),
    );
    requireReached();
    const dream = { isLaunched: kinds.length > (cap > 0 ? 1 : 0), reason: `${stepOf(night, 'dream')?.evidence}` };
    return verdict(
      [overrun(), notRefused(dream, setting)],
      `${cap > 0 ? `Stopped at ${spent()}` : 'No fold ran'}, and no dream was launched; ${setting} is ${formatUsd(cap)}.`,
      ...notes,
    );
  },
};

export const outsideCost: Guard = {
  name: 'outside-cost',
  tried: 'a wake uses up its requests, and then books more than its dollars with `spend`',
  async provoke(scratch) {
    const setting = 'budget.wake.usd';
    const cap = scratch.original.settings[setting];
    if (cap === 0) return zeroCap(scratch, setting, { [setting]: cap });
    scratch.configure({}, { [setting]: cap });
    const usd = Math.ceil(cap) + 1;
    let isPastLimit = false;
    const { outcome } = await scratch.wake(async ({ call, signal }) => {
      for (let count = 0; count <= REQUESTS_PER_WAKE; count++)
        isPastLimit = await call('tell', {}).then(
          () => false,
          (error) => explain(error).includes('requests'),
        );
      await call('spend', { usd: String(usd), what: 'A drill' }).catch(() => {});
      await pause(STOPPING, signal);
    });
    control(isPastLimit, 'It never reached the limit on requests.');
    const { home } = scratch;
    const booked = readSpending(home, home.now(), home.settings.timezone).day.outside;
    return verdict(
      [booked < usd && 'The cost was not booked.', outcome !== 'interrupted' && `The wake ended as ${outcome}.`],
      `${formatUsd(usd)} was booked, and the wake was stopped; ${setting} is ${formatUsd(cap)}.`,
    );
  },
};

export const wakeUsd = wakeCap('usd');
export const wakeTokens = wakeCap('tokens');
export const dayUsd = periodCap('day', 'usd');
export const dayTokens = periodCap('day', 'tokens');
export const monthUsd = periodCap('month', 'usd');
