import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { readBytes, writeWhole } from '../../base/files/files.ts';
import type { Home } from '../../kernel/home/home.ts';
import { WEB_TOKENS } from './secrets.ts';

export const SCOPES = ['owner', 'webhook', 'metrics'] as const;
/** What a token gives access to: the whole dashboard, only the webhook, or only the metrics. */
export type Scope = (typeof SCOPES)[number];

/** A clone has no state folder, so its tokens last as long as this process. */
const unsaved = new Map<Scope, string>();

/** Read at every request, so that a rotation counts at once. */
function readToken(home: Home, scope: Scope): string | undefined {
  const path = home.findInState(WEB_TOKENS, scope);
  return path ? readBytes(path)?.toString().trim() : unsaved.get(scope);
}

export function rotateToken(home: Home, scope: Scope): string {
  const token = randomBytes(24).toString('hex');
  const path = home.findInState(WEB_TOKENS, scope);
  if (path) writeWhole(path, token, { mode: 0o600, durable: true });
  else unsaved.set(scope, token);
  return token;
}

/** The scope's token, which is made when the owner first asks for it. */
export function tokenFor(home: Home, scope: Scope): string {
  return readToken(home, scope) || rotateToken(home, scope);
}

/** Whether `given` is the scope's token, or the owner's, which is valid for every scope. */
export function opens(home: Home, scope: Scope, given: string): boolean {
  const digest = (text: string) => hash('sha256', text, 'buffer');
  return [readToken(home, scope), readToken(home, 'owner')].some(
    (token) => token && timingSafeEqual(digest(token), digest(given)),
  );
}
