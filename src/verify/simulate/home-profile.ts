// What a simulation takes from a real home: whatever bears on when it wakes and what it may spend, and nothing that runs.

import { DAY, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { iso } from '../../base/time/time.ts';
import { engineOf } from '../../engines/registry.ts';
import { readRoutines, routinePath } from '../../features/routines/routine.ts';
import { recordSince } from '../../kernel/budget/ledger.ts';
import { writtenSetting } from '../../kernel/home/change-setting.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { SettingValues } from '../../kernel/settings/edit.ts';
import type { Habits } from './state.ts';

const TAKEN = /^(timezone$|wake\.|budget\.|night\.(at|batches|batch|dream)$)/;
const FEWEST_WAKES = 3;

/** What `simulate --like` copies from a real home into the simulated one, in order to forecast its cost. */
export interface HomeProfile {
  settings: SettingValues;
  /** By path. */
  routines: Record<string, string>;
  /** The agent's habits, as far as the home's ledger shows them. */
  habits: Partial<Habits>;
  warnings: string[];
}

const mean = (values: number[]) =>
  values.length < FEWEST_WAKES ? undefined : values.reduce((sum, value) => sum + value, 0) / values.length;

function habitsOf(home: Home): Partial<Habits> {
  const ends = recordSince(home, iso(home.now() - 30 * DAY)).wakes.flatMap(({ start, end }) =>
    start.kind === 'work' && end?.outcome === 'done' ? end : [],
  );
  return {
    usd: mean(ends.flatMap(({ usage }) => usage.usd ?? [])),
    tokens: mean(ends.flatMap(({ usage }) => usage.tokens ?? [])),
    minutes: mean(ends.map(({ charged }) => charged.minutes)),
    gap: mean(
      ends.flatMap(({ at, nextWakeAt }) =>
        nextWakeAt ? Math.max(SECOND, Date.parse(nextWakeAt) - Date.parse(at)) : [],
      ),
    ),
    metering: engineOf(home).metering,
  };
}

export function profileOf(home: Home): HomeProfile {
  home.requireValidSettings();
  if (!home.settings['wake.scheduled'] || home.settings['life.enabled'])
    throw new Refusal(`${home.root} has no chain of work wakes to forecast.`);
  const kinds = [...home.settings.kinds].map(([name, { usd, timeout }]) => [
    name,
    { usd, timeout: timeout && `${timeout / MINUTE}m` },
  ]);
  const taken = home.schema.keys.filter((key) => TAKEN.test(key)).map((key) => [key, writtenSetting(home, key)]);
  const { routines, problems } = readRoutines(home);
  const all = routines.filter(({ enabled, command }) => enabled && !command);
  const plain = all.filter(({ condition }) => !condition);
  const conditional = all.filter(({ condition }) => condition);
  return {
    settings: { ...Object.fromEntries(taken), kinds: Object.fromEntries(kinds) },
    routines: Object.fromEntries(plain.map(({ name }) => [routinePath(name), home.text(routinePath(name)) ?? ''])),
    habits: habitsOf(home),
    warnings: [
      ...problems,
      ...conditional.map(({ name }) => `The routine ${name} is left out, since its condition is a command.`),
    ],
  };
}
