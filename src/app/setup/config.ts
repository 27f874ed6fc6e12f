import { columns, oneLine } from '../../base/text/text.ts';
import type { ConfiguredEngine } from '../../engines/registry.ts';
import { engineOf } from '../../engines/registry.ts';
import { describePassedOver } from '../../features/status/describing.ts';
import { operation, type Reply } from '../../kernel/api/operation.ts';
import { changeSetting, writtenSetting } from '../../kernel/home/change-setting.ts';
import type { Home } from '../../kernel/home/home.ts';
import { formatSetting, parseSettingValue } from '../../kernel/settings/edit.ts';

const key = { help: 'Such as wake.min, or actions.deploy.approve.', position: 'word' } as const;

const get = operation({
  name: 'config get',
  summary: 'Show a setting, a group of them, or all.',
  help: { group: 'Settings: get, set, unset.', overview: 'Read and change the settings.' },
  parameters: { key: { ...key, optional: true } },
  owner({ home }, input) {
    const warnings = home.settingsProblems();
    if (input.key !== undefined && !home.schema.isGroup(input.key)) {
      const value = writtenSetting(home, input.key);
      return { data: { key: input.key, value }, text: formatSetting(value), warnings };
    }
    const names = home.schema.keys.filter((name) => input.key === undefined || name.startsWith(`${input.key}.`));
    const value = Object.fromEntries(names.map((name) => [name, writtenSetting(home, name)]));
    const text = columns(names.map((name) => [name, formatSetting(value[name])]));
    return { data: { key: input.key ?? null, value }, text, warnings };
  },
});

/** What the owner may not expect of the engine that they have just chosen. */
function afterSwitch(home: Home, before: ConfiguredEngine): string[] {
  const engine = engineOf(home);
  if (engine.kind === before.kind) return [];
  const kept = formatSetting(before.command);
  const { cli, anyProgram } = engine.declaration;
  const runsKept = !before.inProcess && Boolean(cli ?? anyProgram) && formatSetting(engine.command) === kept;
  return [
    describePassedOver(engine),
    runsKept && before.command.length > 0 && `engine.command is still ${kept}.`,
    engine.obstacle(),
  ].filter((line) => typeof line === 'string');
}

async function change(home: Home, name: string, value: unknown, verb: string): Promise<Reply> {
  const before = name === 'engine.kind' && engineOf(home);
  await changeSetting(home, name, value, `${verb} ${oneLine(name, 60)}`);
  const text = value === undefined ? `${name} is removed.` : `${name}: ${formatSetting(value)}`;
  const warnings = [...home.settingsProblems(), ...(before ? afterSwitch(home, before) : [])];
  return { data: { key: name, value: value ?? null }, text, warnings };
}

const set = operation({
  name: 'config set',
  summary: 'Change a setting. A running daemon takes it up by itself.',
  isOrder: true,
  parameters: { key, value: { help: 'In YAML: 20m, 2.5, or [a, b] for a list.', position: 'word' } },
  owner: ({ home }, input) => change(home, input.key, parseSettingValue(input.value), 'Set'),
});

const unset = operation({
  name: 'config unset',
  summary: 'Remove a setting, or a mistyped one, so that the default holds.',
  isOrder: true,
  parameters: { key },
  owner: ({ home }, input) => change(home, input.key, undefined, 'Unset'),
});

export const configOperations = [get, set, unset];
