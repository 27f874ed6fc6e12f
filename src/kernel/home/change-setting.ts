// Reads and changes one key of a home's `selfsame.yaml`.
import { textBlob } from '../../base/git/blob.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { editSettings, requireSettingKey } from '../settings/edit.ts';
import { parseSettings, SETTINGS_FILE } from '../settings/parse.ts';
import { isMapping } from '../settings/record-types.ts';
import { FORMAT } from '../settings/table.ts';
import type { Home } from './home.ts';
import { transact } from './transaction.ts';

/** A setting, or a part of one, as the owner wrote it. */
export function writtenSetting(home: Home, key: string): unknown {
  const [outer, inside] = home.schema.splitInnerKey(key) ?? [requireSettingKey(home.schema, key), []];
  const whole = home.settingsFile.entries.find((entry) => entry.key === outer)?.value ?? home.schema.get(outer).default;
  return inside.reduce((value, name) => (isMapping(value) && Object.hasOwn(value, name) ? value[name] : null), whole);
}

/** A value as text for the secret scanner. A list may be a command, so each list becomes one line. */
function asCommands(value: unknown): string {
  if (Array.isArray(value)) return value.map(asCommands).join(' ');
  return isMapping(value) ? Object.values(value).map(asCommands).join('\n') : `${value}`;
}

/** The settings with this change made, or a refusal if they could not then be committed. */
export function proposeSetting(home: Home, key: string, value: unknown): string {
  const edited = editSettings(home.schema, home.text(SETTINGS_FILE) ?? '', key, value);
  if (parseSettings(home.schema, edited).values.format > FORMAT) {
    throw new Refusal('Not set: this selfsame could then no longer open the home.');
  }
  const secrets = home.secrets();
  const secret = key !== 'gate.harmless' && (secrets.describe(edited) ?? secrets.describeCommand(asCommands(value)));
  if (!secret) return edited;
  const hint =
    'Settings are committed to git. Store it with `selfsame secret set NAME`; for an address, set env:NAME. If it is no secret, list it in gate.harmless.';
  throw new Refusal(`Not set: ${SETTINGS_FILE} would hold ${secret}.`, hint);
}

/** Sets one key, or removes it when `value` is undefined, and commits that. */
export function changeSetting(home: Home, key: string, value: unknown, message: string): Promise<void> {
  return transact(home, async (tx) => {
    tx.put(SETTINGS_FILE, textBlob(proposeSetting(home, key, value)));
    await tx.commit(message);
    home.reload();
  });
}
