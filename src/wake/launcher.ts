import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Desk } from '../gate/desk.ts';
import { readBytes, writeWhole } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { stateRoot, userHome } from '../home/keeper.ts';
import { Refusal } from '../home/refusal.ts';
import { selfCommand } from '../home/runtime.ts';
import { shellQuote } from '../home/text.ts';
import { type Policy, probeSandbox, type SandboxStatus, sandboxPrefix } from '../sandbox/bubblewrap.ts';
import type { Trail } from '../sandbox/processes.ts';
import { type Exit, type Launch, supervise } from '../sandbox/supervise.ts';
import { SOCKET_VARIABLE } from './connection.ts';
import type { Progress, RunFolder } from './run-folder.ts';

/** All that a child inherits, besides `engine.env`. An API key in the owner's shell is not on it. */
const INHERITED =
  /^(HOME|USER|LOGNAME|SHELL|TERM|LANG|LANGUAGE|LC_\w+|(HTTPS?|NO)_PROXY|(https?|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;

/** A socket's path is limited to about 100 bytes. */
function scratchParent(): string {
  return tmpdir().length <= 60 ? tmpdir() : '/tmp';
}

export async function requireSandbox(home: Home): Promise<SandboxStatus> {
  const sandbox = await probeSandbox(home);
  if (sandbox.active || sandbox.mode !== 'required') return sandbox;
  throw new Refusal(`sandbox.mode is required, but ${sandbox.detail}.`);
}

/** A folder with `selfsame` in it, for the front of a wake's PATH. */
function commandFolder(home: Home): string {
  const path = home.state('bin', 'selfsame');
  const script = `#!/bin/sh\nexec ${selfCommand.map(shellQuote).join(' ')} "$@"\n`;
  if (readBytes(path)?.toString() !== script) writeWhole(path, script, { mode: 0o755 });
  return home.state('bin');
}

type Order = Pick<Launch, 'command' | 'input' | 'stop' | 'onLine'> & {
  env?: Record<string, string>;
  writes?: string[];
};

/** Starts programs at the desk: in the sandbox if there is one, with only the allowed environment, and traceably. */
export class Launcher {
  readonly scratch: string;
  readonly socket: string;
  readonly #home: Home;
  readonly #desk: Desk;
  readonly #sandbox: SandboxStatus;
  readonly #run: RunFolder;
  readonly #progress: Progress;
  readonly #trail: Trail;

  constructor(home: Home, desk: Desk, sandbox: SandboxStatus, run: RunFolder, progress: Progress) {
    this.#home = home;
    this.#desk = desk;
    this.#sandbox = sandbox;
    this.#run = run;
    this.#progress = progress;
    this.scratch = join(scratchParent(), `selfsame-${randomBytes(8).toString('hex')}`);
    this.socket = join(this.scratch, 'socket');
    this.#trail = { mark: `${SOCKET_VARIABLE}=${this.socket}`, launcher: progress.runner };
    run.save(Object.assign(progress, { launched: true, scratch: this.scratch, trail: this.#trail }));
    mkdirSync(this.scratch, { mode: 0o700 });
  }

  #environment(extra: Record<string, string>): Record<string, string> {
    const home = this.#home;
    const inherited = Object.entries(home.runtime.env).filter(([name]) => INHERITED.test(name));
    // In the sandbox the user's own caches are read-only.
    const caches = { XDG_CACHE_HOME: home.state('cache'), npm_config_cache: home.state('cache', 'npm') };
    return {
      ...(Object.fromEntries(inherited) as Record<string, string>),
      ...(this.#sandbox.active && caches),
      ...extra,
      PATH: [commandFolder(home), ...(home.runtime.env.PATH ?? '').split(delimiter).filter(isAbsolute)].join(delimiter),
      TZ: home.settings.timezone,
      TMPDIR: this.#sandbox.active ? '/tmp' : join(this.#run.root, 'tmp'),
      GIT_CEILING_DIRECTORIES: home.state(),
      [SOCKET_VARIABLE]: this.socket,
    };
  }

  #policy(order: Order, env: Record<string, string>): Policy {
    const home = this.#home;
    const extra = home.settings['sandbox.write'].map((path) => path.replace(/^~/, userHome(home.runtime)));
    const named = [...order.command, ...selfCommand, ...Object.values(env).flatMap((value) => value.split(delimiter))];
    mkdirSync(home.state('cache'), { recursive: true });
    return {
      temporary: join(this.#run.root, 'tmp'),
      needed: [...named.filter(isAbsolute), home.root],
      writable: [...extra, ...(order.writes ?? [])],
      readOnly: [home.root],
      hidden: [stateRoot(home.runtime), home.repository.local],
      own: { readOnly: [commandFolder(home), this.scratch], writable: [this.#desk.root, home.state('cache')] },
    };
  }

  run(order: Order): Promise<Exit> {
    const env = this.#environment(order.env ?? {});
    const progress = this.#progress;
    const trail = this.#trail;
    return supervise({
      ...order,
      prefix: this.#sandbox.active ? sandboxPrefix(this.#home, this.#policy(order, env)) : [],
      cwd: this.#desk.root,
      env,
      trail,
      onStart: (leader) => {
        progress.trail = { ...trail, leader };
        this.#run.trySave(progress);
      },
    });
  }
}
