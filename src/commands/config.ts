import { textBlob } from '../home/blob.ts';
import type { Home } from '../home/home.ts';
import { Refusal } from '../home/refusal.ts';
import { FORMAT, isSettingGroup, SETTING_KEYS, SETTINGS, type SettingKey } from '../home/setting-table.ts';
import { describeProblem, parseSettings, SETTINGS_FILE } from '../home/settings.ts';
import { editSettings, formatSetting, parseSettingValue, requireSettingKey } from '../home/settings-edit.ts';
import { columns, oneLine } from '../home/text.ts';
import { transact } from '../home/transaction.ts';
import { operation, type Reply } from '../wake/operation.ts';

const key = { help: 'Such as wake.min.', position: 'word' } as const;

function written(home: Home, name: SettingKey): unknown {
  return home.settingsFile.entries.find((entry) => entry.key === name)?.value ?? SETTINGS[name].default;
}

function problems(home: Home): string[] {
  return home.reload().problems.map(describeProblem);
}

const get = operation({
  name: 'config get',
  summary: 'Show a setting, a group of them, or all.',
  parameters: { key: { ...key, optional: true } },
  owner({ home }, input) {
    const warnings = problems(home);
    if (input.key !== undefined && !isSettingGroup(input.key)) {
      const value = written(home, requireSettingKey(input.key));
      return { data: { key: input.key, value }, text: formatSetting(value), warnings };
    }
    const names = SETTING_KEYS.filter((name) => input.key === undefined || name.startsWith(`${input.key}.`));
    const value = Object.fromEntries(names.map((name) => [name, written(home, name)]));
    const text = columns(names.map((name) => [name, formatSetting(value[name])]));
    return { data: { key: input.key ?? null, value }, text, warnings };
  },
});

function change(home: Home, name: string, value: unknown, verb: string): Promise<Reply> {
  return transact(home, async (tx) => {
    const edited = editSettings(tx.text(SETTINGS_FILE) ?? '', name, value);
    if (parseSettings(edited).values.format > FORMAT) {
      throw new Refusal('Not set: this selfsame could then no longer open the home.');
    }
    const secret = name !== 'gate.harmless' && home.secrets().describe(edited);
    if (secret) {
      const hint = 'Settings are committed to git. For an address, put it in a variable and set env:NAME.';
      throw new Refusal(`Not set: ${SETTINGS_FILE} would hold ${secret}.`, hint);
    }
    tx.put(SETTINGS_FILE, textBlob(edited));
    await tx.commit(`${verb} ${oneLine(name, 60)}`);
    const text = value === undefined ? `${name} is removed.` : `${name}: ${formatSetting(value)}`;
    return { data: { key: name, value: value ?? null }, text, warnings: problems(home) };
  });
}

const set = operation({
  name: 'config set',
  summary: 'Change a setting. A running daemon takes it up by itself.',
  parameters: { key, value: { help: 'In YAML: 20m, 2.5, or [a, b] for a list.', position: 'word' } },
  owner: ({ home }, input) => change(home, input.key, parseSettingValue(input.value), 'Set'),
});

const unset = operation({
  name: 'config unset',
  summary: 'Remove a setting, or a mistyped one, so that the default holds.',
  parameters: { key },
  owner: ({ home }, input) => change(home, input.key, undefined, 'Unset'),
});

export const configOperations = [get, set, unset];
