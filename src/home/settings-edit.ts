import { Document, isMap, isScalar, parse, stringify } from 'yaml';
import { Refusal } from './refusal.ts';
import {
  isSettingGroup,
  isSettingKey,
  SETTING_KEYS,
  SETTINGS,
  type SettingKey,
  splitInnerKey,
} from './setting-table.ts';
import { describeProblem, parseSettings, SETTINGS_FILE, unknownSetting } from './settings.ts';
import { oneLine } from './text.ts';

export type SettingValues = Partial<Record<SettingKey, unknown>>;

const STYLE = { lineWidth: 0, flowCollectionPadding: false } as const;

export function formatSetting(value: unknown): string {
  return stringify(value, { ...STYLE, collectionStyle: 'flow', blockQuote: false }).trimEnd();
}

/** A new settings file: every setting, each under a line that explains it. */
export function renderSettings(chosen: SettingValues): string {
  const lines = ['# Settings. Edit them here or with `selfsame config set KEY VALUE`. A wake cannot change them.'];
  let previous: string[] = [];
  for (const key of SETTING_KEYS) {
    const path = key.split('.');
    const fresh = path.findIndex((name, depth) => name !== previous[depth]);
    if (fresh === 0) lines.push('');
    for (let depth = fresh; depth < path.length; depth++) {
      const indent = '  '.repeat(depth);
      const isLeaf = depth === path.length - 1;
      if (isLeaf) lines.push(`${indent}# ${SETTINGS[key].help}`);
      const value = isLeaf ? formatSetting(Object.hasOwn(chosen, key) ? chosen[key] : SETTINGS[key].default) : '';
      lines.push(`${indent}${path[depth]}: ${value}`.trimEnd());
    }
    previous = path;
  }
  return `${lines.join('\n')}\n`;
}

export function requireSettingKey(key: string): SettingKey {
  if (isSettingKey(key)) return key;
  const members = SETTING_KEYS.filter((known) => known.startsWith(`${key}.`));
  if (members.length > 0) throw new Refusal(`\`${key}\` is a group. Name one of ${members.join(', ')}.`);
  throw new Refusal(unknownSetting(key).replace(/^t/, 'T'));
}

export function parseSettingValue(yaml: string): unknown {
  try {
    return parse(yaml, { logLevel: 'error' });
  } catch (error) {
    const cause = (error as Error).message.replace(/ at line [\s\S]*/, '');
    throw new Refusal(`That value is not valid YAML: ${cause}.`, 'Put text with special characters in double quotes.');
  }
}

function place(document: Document, path: string[], value: unknown): void {
  for (let depth = 1; depth < path.length; depth++) {
    const group = path.slice(0, depth);
    const map = document.getIn(group, true);
    if (!isMap(map)) document.setIn(group, document.createNode({}));
    // An empty mapping can only be written as `{}`, and should not grow on that one line.
    else if (map.items.length === 0) map.flow = false;
  }
  const node = document.createNode(value, { flow: true });
  const old = document.getIn(path, true);
  if (isScalar(old)) node.comment = old.comment;
  document.setIn(path, node);
}

/**
 * The settings text with one key set, or removed when `value` is undefined. Comments stay. The file may be wrong
 * elsewhere, since this is how it gets repaired, but the edit must not make it worse.
 */
export function editSettings(text: string, key: string, value: unknown): string {
  const before = parseSettings(text);
  const syntax = before.problems.find((problem) => !problem.key);
  if (syntax) throw new Refusal(describeProblem(syntax), `Mend ${SETTINGS_FILE} in an editor first.`);
  const document = isMap(before.document.contents) ? before.document : new Document({});
  const entry = before.entries.findLast((candidate) => candidate.key === key);
  const [outer = key, inside] = splitInnerKey(key) ?? [];
  if (value === undefined && entry) document.deleteIn(entry.path);
  else if (inside) {
    const path = [
      ...(before.entries.findLast((candidate) => candidate.key === outer)?.path ?? outer.split('.')),
      ...inside,
    ];
    if (value !== undefined) place(document, path, value);
    else if (document.hasIn(path)) document.deleteIn(path);
    else throw new Refusal(`\`${oneLine(key)}\` is not set.`);
  } else if (value === undefined) requireSettingKey(key);
  else if (isSettingGroup(key) && value && typeof value === 'object' && !Array.isArray(value)) {
    return Object.entries(value).reduce((edited, [name, inner]) => editSettings(edited, `${key}.${name}`, inner), text);
  } else place(document, entry?.path ?? requireSettingKey(key).split('.'), value);

  const edited = document.toString(STYLE);
  const isNew = (text: string) => !before.problems.some((old) => old.text === text);
  const worse = parseSettings(edited).problems.find((problem) => isNew(problem.text));
  if (worse && (before.problems.length === 0 || worse.key === outer)) throw new Refusal(`Not set: ${worse.text}`);
  return edited;
}
