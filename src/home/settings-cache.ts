import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseJson } from './files.ts';
import { readCache, writeCache } from './local-cache.ts';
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
  const cached = parseJson(readCache(join(folder, 'settings.json'))) as Cached | undefined;
  return cached?.key === keyOf(text) ? cached.entries : undefined;
}

export function readSettings(folder: string, text: string): SettingsFile {
  const entries = cachedEntries(folder, text);
  return entries ? settle(entries, []) : parseSettings(text);
}

export function cacheSettings(folder: string, text: string, { entries, problems }: SettingsFile): void {
  if (problems.length > 0 || cachedEntries(folder, text)) return;
  const json = JSON.stringify({ key: keyOf(text), entries });
  if (isDeepStrictEqual(JSON.parse(json).entries, entries)) writeCache(join(folder, 'settings.json'), json);
}
