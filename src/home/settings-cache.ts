import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readJson, writeWhole } from './files.ts';
import { SETTING_KEYS } from './setting-table.ts';
import { parseSettings, type SettingEntry, type SettingsFile, settle } from './settings.ts';

/**
 * A cold YAML parser takes half as long as starting Node, so the entries of the last sound settings are kept as JSON.
 * They count only for the very same text, read by a selfsame with the same settings.
 */
interface Cached {
  key: string;
  entries: SettingEntry[];
}

const keyOf = (text: string) => `${SETTING_KEYS.join()}\n${text}`;

function cachedEntries(folder: string, text: string): SettingEntry[] | undefined {
  try {
    const cached = readJson<Cached>(join(folder, 'settings.json'));
    return cached?.key === keyOf(text) ? cached.entries : undefined;
  } catch {
    return undefined;
  }
}

export function readSettings(folder: string, text: string): SettingsFile {
  const entries = cachedEntries(folder, text);
  return entries ? settle(entries, []) : parseSettings(text);
}

export function cacheSettings(folder: string, text: string, { entries, problems }: SettingsFile): void {
  if (problems.length > 0 || cachedEntries(folder, text)) return;
  const json = JSON.stringify({ key: keyOf(text), entries });
  try {
    if (isDeepStrictEqual(JSON.parse(json).entries, entries)) writeWhole(join(folder, 'settings.json'), json);
  } catch {
    // A full disk only makes the next start slower.
  }
}
