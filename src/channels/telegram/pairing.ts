import { randomInt } from 'node:crypto';
import { readJson, removeAll, writeWhole } from '../../base/files/files.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { changeSetting } from '../../kernel/home/change-setting.ts';
import type { Home } from '../../kernel/home/home.ts';
import { enqueue } from './outbox.ts';

export const CODE_LASTS = 10 * MINUTE;
/** Twelve of these are 59 bits, which nobody guesses at the rate that Telegram takes messages. */
const LETTERS = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';

const pathOf = (home: Home) => home.state('telegram', 'pairing.json');

export function newCode(home: Home): string {
  const code = Array.from({ length: 12 }, () => LETTERS[randomInt(LETTERS.length)]).join('');
  writeWhole(pathOf(home), JSON.stringify({ code, at: home.now() }), { mode: 0o600 });
  return code;
}

/** Undefined once it is used, withdrawn or too old. */
export function currentCode(home: Home): string | undefined {
  const pairing = readJson<{ code: string; at: number }>(pathOf(home));
  return pairing && Math.abs(home.now() - pairing.at) < CODE_LASTS ? pairing.code : undefined;
}

export function withdrawCode(home: Home): void {
  removeAll(pathOf(home));
}

export function isCode(home: Home, text: string): boolean {
  return text.replace(/^\/start(@\w+)?|\s/g, '').toUpperCase() === currentCode(home);
}

export async function pair(home: Home, user: number, key: string): Promise<void> {
  await changeSetting(home, 'telegram.owner', user, 'Pair the owner in Telegram');
  const text = 'Paired. This bot hears only you, for as long as `selfsame run` runs. /help lists what it can do.';
  await enqueue(home, key, [{ text }]);
}
