import { readJson, writeWhole } from '../../base/files/files.ts';
import type { Environment } from '../../base/git/owners-git.ts';
import type { Home } from '../../kernel/home/home.ts';
import { TELEGRAM_TOKEN } from './secrets.ts';

export interface Bot {
  token: string;
  /** The part of the token that is no secret. */
  id: string;
  apiRoot: string;
  /** The owner's, which may name a proxy. */
  env: Environment;
}

export function botWith({ settings, runtime }: Home, token: string): Bot | undefined {
  const id = /^(\d+):[\w-]+$/.exec(token)?.[1];
  return id ? { token, id, apiRoot: settings['telegram.apiRoot'], env: runtime.env } : undefined;
}

export function botOf(home: Home): Bot | undefined {
  return botWith(home, home.variable(TELEGRAM_TOKEN)?.trim() ?? '');
}

export function isPaired({ settings }: Home): boolean {
  return settings['telegram.owner'] !== null;
}

type Side = 'receiving' | 'sending';

const pathOf = (home: Home, side: Side) => home.findInState('telegram', `${side}-fault.json`);

export function faultOf(home: Home, side: Side): string | undefined {
  const path = pathOf(home, side);
  return (path && readJson<{ fault?: string }>(path)?.fault) || undefined;
}

/** For `status`, in another process. Returns whether it is news. */
export function noteFault(home: Home, side: Side, fault: string | undefined): boolean {
  if (fault === faultOf(home, side)) return false;
  try {
    writeWhole(pathOf(home, side) ?? '', JSON.stringify({ fault }));
  } catch {
    // On a full disk, the bot is how the owner hears of it.
  }
  return true;
}
