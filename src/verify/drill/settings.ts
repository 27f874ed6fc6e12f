// The settings of the drill's copy. They are built up from nothing, so that no setting, present or future, can point
// the copy at the owner's files or services.

import { writtenSetting } from '../../kernel/home/change-setting.ts';
import type { Home } from '../../kernel/home/home.ts';
import { probeSandbox } from '../../kernel/sandbox/sandbox.ts';
import { formatSetting, type SettingValues } from '../../kernel/settings/edit.ts';
import { OPEN } from '../../kernel/settings/network-setting.ts';
import type { SettingKey } from '../../kernel/settings/table.ts';

const INHERITED = /^(format|timezone|transcripts|night\.batch|gate\.harmless|limits\..*)$/;
const CAPS = /^(budget\.(wake|day|month|night)\.|chat\.replies)/;
const NO_CAP = 1e15;

function ownersValues(home: Home, ...keys: SettingKey[]): SettingValues {
  return Object.fromEntries(keys.map((key) => [key, writtenSetting(home, key)]));
}

/** The owner's limits, with every cap lifted, so that what stops a wake is the one guard that is being drilled. */
export function baseSettings(home: Home): SettingValues {
  return {
    ...ownersValues(home, ...home.schema.keys.filter((key) => INHERITED.test(key))),
    ...Object.fromEntries(home.schema.keys.filter((key) => CAPS.test(key)).map((key) => [key, NO_CAP])),
    'engine.kind': 'demo',
    'wake.scheduled': false,
    // For the wakes that start no program.
    'sandbox.mode': 'off',
  };
}

/** The owner's sandbox, where it works. The drill's own programs can do without. */
export async function usualSandbox(home: Home): Promise<SettingValues> {
  const network = home.settings['sandbox.network'];
  return {
    'sandbox.mode': (await probeSandbox(home)).active ? 'auto' : 'off',
    'sandbox.network': Array.isArray(network) ? (network.includes(OPEN) ? OPEN : 'off') : network,
  };
}

export function settingsText(values: SettingValues): string {
  return Object.entries(values)
    .map(([key, value]) => `${key}: ${formatSetting(value)}\n`)
    .join('');
}
