import { spawnSync } from 'node:child_process';
import { userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { findProgram, lookAt } from '../../base/files/files.ts';
import { SECOND } from '../../base/text/quantity.ts';
import type { Runtime } from '../../kernel/home/home.ts';
import { userHome } from '../../kernel/home/state-folder.ts';

/** The exit code of `security` when there is no such item. */
const NOT_FOUND = 44;

/** Asking starts a program, so an answer is kept until the keychain's file changes. */
const answers = new Map<string, { changedAt: number; secret: string | undefined }>();

export function keychainFolder(runtime: Runtime): string {
  return join(userHome(runtime), 'Library', 'Keychains');
}

/** This user's password for a service in macOS's keychain. Undefined if there is none, it is locked, or this is no Mac. */
export function readKeychain(runtime: Runtime, service: string): string | undefined {
  if (process.platform !== 'darwin') return undefined;
  const changedAt = lookAt(join(keychainFolder(runtime), 'login.keychain-db'))?.mtimeMs;
  const known = answers.get(service);
  if (known && known.changedAt === changedAt) return known.secret;
  const program = findProgram('security', ['/usr/bin', runtime.env.PATH].join(delimiter));
  if (!program) return undefined;
  const args = ['find-generic-password', '-a', runtime.env.USER || userInfo().username, '-s', service, '-w'];
  const options = { env: { HOME: userHome(runtime) }, encoding: 'utf8', timeout: 5 * SECOND } as const;
  const { status, stdout } = spawnSync(program, args, options);
  const secret = status === 0 ? stdout.trim() : undefined;
  if (changedAt && (status === 0 || status === NOT_FOUND)) answers.set(service, { changedAt, secret });
  return secret;
}
