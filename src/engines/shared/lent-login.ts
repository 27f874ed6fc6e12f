// A refresh token works once, and whoever sends it must save the next, or the owner is logged out. So a wake gets a
// read-only copy of the login without that token, and the vendor's own CLI renews the real one from outside the wake.
import { existsSync, mkdirSync, symlinkSync, watch } from 'node:fs';
import { dirname, join } from 'node:path';
import { lookAt, readBytes, writeWhole } from '../../base/files/files.ts';
import { acquire } from '../../base/files/locks.ts';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import type { Job } from '../../kernel/api/engine.ts';
import { stateRoot } from '../../kernel/home/state-folder.ts';
import type { Ending } from '../../kernel/records/events.ts';
import type { ProgramRunner } from '../../kernel/sandbox/program.ts';

/** A login as its CLI has stored it now. */
export interface Login {
  accessToken: string;
  /** By the system's clock. Infinity if it names no end. */
  expiresAt: number;
  isRenewable: boolean;
  /** What a wake gets, by file name. None holds the refresh token. */
  files: Record<string, string>;
}

/** Why a renewal brought no new token. Unless it `needsOwner`, trying again later may do. */
export interface RenewalFault {
  cause: string;
  needsOwner: boolean;
}

export const ENDED: RenewalFault = { cause: 'The login server has ended it.', needsOwner: true };

/** Where a CLI keeps one login. */
export interface LoginStore {
  /** What the owner is told to do when the server refuses the login. */
  logIn: string;
  /** Something in one of these changes when the login does. */
  folders: string[];
  read(): Login | undefined;
  /** Has the CLI renew it. What this returns counts only if the token is then still the same. */
  renew(runner: ProgramRunner, login: Login): Promise<RenewalFault>;
}

/**
 * The CLIs renew in a token's last five minutes. Being earlier keeps selfsame from doing it at the same time as the
 * owner.
 */
const MARGIN = 10 * MINUTE;

/** A folder that a wake can read and cannot write. */
function lentFolder({ scratch }: ProgramRunner): string {
  return join(scratch, 'login');
}

function writeCopy(runner: ProgramRunner, login: Login | undefined): void {
  for (const [name, content] of Object.entries(login?.files ?? {})) {
    const path = join(lentFolder(runner), name);
    if (readBytes(path)?.toString() !== content) writeWhole(path, content, { mode: 0o600 });
  }
}

/** Writes the copy, and links to its files from the CLI's throwaway folder. */
export function lendCopy(runner: ProgramRunner, login: Login | undefined): void {
  writeCopy(runner, login);
  for (const name of Object.keys(login?.files ?? {})) {
    const link = join(runner.cliFolder, name);
    mkdirSync(dirname(link), { recursive: true });
    if (!lookAt(link)) symlinkSync(join(lentFolder(runner), name), link);
  }
}

/** All of this user's homes take turns, since not every CLI holds a lock of its own while it renews. */
async function renew(store: LoginStore, runner: ProgramRunner, old: Login): Promise<RenewalFault | undefined> {
  const isUnchanged = () => store.read()?.accessToken === old.accessToken;
  const lock = await acquire(join(stateRoot(runner.home.runtime), 'logins', 'renewal.lock'), MINUTE);
  try {
    if (!isUnchanged()) return undefined;
    if (!lock) return { cause: 'Another home has been renewing a login for a minute.', needsOwner: false };
    const fault = await store.renew(runner, old).catch((error) => ({ cause: explain(error), needsOwner: true }));
    if (!store.read()) return ENDED;
    return isUnchanged() ? fault : undefined;
  } finally {
    lock?.release();
  }
}

/** Renews the login unless it will last for another `duration` milliseconds. */
export async function renewIfDue(
  store: LoginStore | undefined,
  runner: ProgramRunner,
  duration = 0,
): Promise<RenewalFault | undefined> {
  const login = store?.read();
  const isDue = login?.isRenewable && login.expiresAt < Date.now() + duration + MARGIN;
  return store && isDue ? renew(store, runner, login) : undefined;
}

function describeFault({ cause, needsOwner }: RenewalFault, { logIn }: LoginStore): string {
  return `Its login could not be renewed. ${needsOwner ? `${logIn} ` : ''}${cause}`;
}

/** For `doctor`: renews the login as a wake would, and says what went wrong. */
export async function tryRenewal(store: LoginStore | undefined, runner: ProgramRunner): Promise<string | undefined> {
  const fault = await renewIfDue(store, runner);
  return store && fault && describeFault(fault, store);
}

/**
 * Keeps a running wake's copy current, until the returned function is called. Anyone's renewal may revoke the old token,
 * and the CLIs read the copy again when that is refused. A token can also run out, as in a talk or over a laptop's sleep.
 */
function keepCurrent(store: LoginStore, job: Job): () => Promise<void> {
  let renewal: Promise<unknown> = Promise.resolve();
  let nextTry = Date.now() + MINUTE;
  const update = () => {
    try {
      writeCopy(job, store.read());
    } catch {
      // The old copy stays, and the next look tries again.
    }
  };
  const watchers = store.folders.filter(existsSync).flatMap((folder) => {
    try {
      return watch(folder, update).on('error', () => {});
    } catch {
      // The system limits how many folders are watched. The timer does the same, a little later.
      return [];
    }
  });
  const timer = setInterval(() => {
    update();
    if (Date.now() < nextTry) return;
    nextTry = Date.now() + MINUTE;
    renewal = renewal.then(() => renewIfDue(store, job)).catch(() => {});
  }, SECOND);
  return async () => {
    clearInterval(timer);
    for (const watcher of watchers) watcher.close();
    await renewal;
  };
}

/** Runs `work` on a login that will outlast the wake. Without a `store`, there is no login to look after. */
export async function withLogin(store: LoginStore | undefined, job: Job, work: () => Promise<Ending>): Promise<Ending> {
  if (!store) return work();
  const attempt = () => work().finally(keepCurrent(store, job));
  const earlierFault = await renewIfDue(store, job, job.wake.reserved.minutes * MINUTE);
  const login = store.read();
  const tokensLeft = job.left().tokens;
  const ending = await attempt();
  const isRefused = ending.outcome === 'needs-login' && ending.reason?.includes(store.logIn);
  if (!isRefused || !login?.isRenewable || job.signal.aborted) return ending;

  // A server can withdraw a token before its time, and the wake had no way to get the next.
  const isUnchanged = store.read()?.accessToken === login.accessToken;
  const fault = isUnchanged ? (earlierFault ?? (await renew(store, job, login))) : undefined;
  if (fault) return { outcome: fault.needsOwner ? 'needs-login' : 'failed', reason: describeFault(fault, store) };
  if (!store.read()) return ending;
  if (job.left().tokens === tokensLeft) return attempt();
  return { outcome: 'failed', reason: 'Its token was withdrawn during this wake. The next wake has a new one.' };
}
