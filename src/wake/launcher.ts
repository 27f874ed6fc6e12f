import { randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { type Program, type Workshop, windDown, withVariables } from '../engines/engine.ts';
import { isWritable } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { selfCommand } from '../home/runtime.ts';
import type { Network } from '../home/work-settings.ts';
import { RELAY_PORT } from '../sandbox/bubblewrap.ts';
import {
  decidePlaces,
  type Grant,
  grantedPaths,
  type Place,
  type Policy,
  places,
  realPaths,
} from '../sandbox/policy.ts';
import type { Trail } from '../sandbox/processes.ts';
import type { HostProxy } from '../sandbox/proxy.ts';
import { isMissing, requireEnough, type SandboxStatus, sandboxPrefix } from '../sandbox/sandbox.ts';
import { type Exit, type Launch, supervise } from '../sandbox/supervise.ts';
import { SOCKET_VARIABLE } from './connection.ts';
import { baseEnvironment, privateFolders, proxyVariables } from './environment.ts';
import type { Progress, RunFolder } from './run-folder.ts';

/** Where programs run, and what the sandbox lets them reach. */
export interface Site {
  /** The private temporary folder, if left out. */
  cwd?: string;
  /** The runtime's own choice, which may lie in its hidden state. */
  own: Partial<Grant>;
  hide?: string[];
  /** The owner's, from the settings. */
  grant?: Grant;
  network: Network | 'none';
  env?: Record<string, string>;
  /** Shares the cache and settings that wakes keep. What holds a secret from wakes must not: they can plant code there. */
  lasting?: boolean;
}

export type Order = Omit<Program, 'dismiss' | 'windDown' | 'withhold' | 'onLine' | 'onComplaint'> &
  Pick<Launch, 'stop' | 'onLine'> & {
    /** Added to the command. They may be a wake's words, so no path in them is made visible. */
    args?: string[];
    onRefusedHost?(target: string): void;
  };

/** What engines would load from the lasting config folder. */
const ENGINE_CONFIG = ['anthropic', 'opencode', 'fish'];
const LOOPBACK = /^(localhost|127\.0\.0\.1):\d+$/;

function afterWindingDown(program: Program, stop: AbortSignal): AbortSignal {
  if (!program.windDown || stop.aborted) return stop;
  const later = new AbortController();
  stop.addEventListener('abort', () => windDown(program).then(() => later.abort()));
  return later.signal;
}

/** Starts programs: in the sandbox if there is one, with only the allowed environment, and traceably. */
export class Launcher {
  readonly socket: string;
  readonly #sockets: string;
  readonly #home: Home;
  readonly #site: Site;
  readonly #sandbox: SandboxStatus;
  readonly #run: RunFolder;
  readonly #progress: Progress;
  readonly #trail: Trail;

  constructor(home: Home, site: Site, sandbox: SandboxStatus, run: RunFolder, progress: Progress) {
    this.#home = home;
    this.#site = site;
    this.#sandbox = sandbox;
    this.#run = run;
    this.#progress = progress;
    // Not in the state folder, since a socket's path is limited to about 100 bytes. No other sandbox sees /tmp.
    const parent = realpathSync(isWritable('/tmp') ? '/tmp' : tmpdir());
    this.#sockets = join(parent, `selfsame-${randomBytes(8).toString('hex')}`);
    this.socket = join(this.#sockets, 'socket');
    this.#trail = { mark: `${SOCKET_VARIABLE}=${this.socket}`, launcher: progress.runner };
    run.save(Object.assign(progress, { scratch: this.#sockets, trail: this.#trail }));
    mkdirSync(this.#sockets, { mode: 0o700 });
  }

  /** The private temporary folder, as a program sees it. */
  get #temporary(): string {
    return this.#sandbox.tool === 'bubblewrap' ? '/tmp' : this.#run.temporary;
  }

  /** What an engine needs to know of the place where it runs. */
  get surroundings(): Pick<Workshop, 'home' | 'sandbox' | 'scratch' | 'temporary' | 'own'> {
    const { given: scratch, own } = this.#run;
    return { home: this.#home, sandbox: this.#sandbox.tool, scratch, temporary: this.#temporary, own };
  }

  /** Runs an engine's program with the owner's variables. `more` sees every line, and says when to stop. */
  runProgram(
    program: Program,
    variables: Record<string, string>,
    more: Pick<Order, 'stop' | 'onRefusedHost'> & { log?(line: string): void },
  ): Promise<Exit> {
    return this.run({
      ...withVariables(program, variables),
      stop: AbortSignal.any([afterWindingDown(program, more.stop), ...(program.dismiss ? [program.dismiss] : [])]),
      onRefusedHost: more.onRefusedHost,
      onLine(stream, line, whole) {
        more.log?.(line);
        if (stream === 'stdout') program.onLine?.(line, whole);
        else program.onComplaint?.(line);
      },
    });
  }

  #environment(order: Order, proxy: HostProxy | undefined): Record<string, string> {
    const [home, temporary] = [this.#home, this.#temporary];
    const { PATH = '', ...base } = baseEnvironment(home);
    const folders = this.#site.lasting
      ? privateFolders(home, home.state('cache'), home.state('config'))
      : privateFolders(home, join(temporary, 'cache'), temporary);
    return {
      ...base,
      ...(this.#sandbox.active && folders),
      ...this.#site.env,
      ...order.env,
      ...(proxy && proxyVariables(this.#sandbox.tool === 'bubblewrap' ? RELAY_PORT : proxy.address)),
      PATH,
      TMPDIR: temporary,
      [SOCKET_VARIABLE]: this.socket,
    };
  }

  #lastingPlaces(): Place[] {
    if (!this.#site.lasting) return [];
    const [cache, config] = [this.#home.state('cache'), this.#home.state('config')];
    const obeyed = ENGINE_CONFIG.map((name) => join(config, name));
    for (const folder of [cache, ...obeyed]) mkdirSync(folder, { recursive: true });
    return [...places('write', [cache, config]), ...places('hide', obeyed)];
  }

  #standIn({ standIn }: Order): Place[] {
    const [folder] = realPaths(standIn ? [standIn.folder] : []);
    if (!folder || !standIn) return [];
    const kept = standIn.keep.flatMap((name) =>
      realPaths([join(folder, name)]).map((from): Place => ({ path: join(folder, name), access: 'write', from })),
    );
    return [{ path: folder, access: 'write', from: realpathSync(this.#run.own) }, ...kept];
  }

  #policy(order: Order, env: Record<string, string>, network: Policy['network']): Policy {
    const home = this.#home;
    const { own, grant = { read: [], write: [] } } = this.#site;
    const decided = decidePlaces(home, grant, [
      ...places('read', [home.state('bin'), this.#run.given, this.#sockets, ...(own.read ?? [])]),
      ...places('read', grantedPaths(home, order.read ?? [])),
      ...places('write', [...(own.write ?? []), ...grantedPaths(home, order.write ?? [])]),
      ...places('write', order.usesOwn ? [this.#run.own] : []),
      ...places('hide', this.#site.hide ?? []),
      ...this.#lastingPlaces(),
      ...this.#standIn(order),
    ]);
    const values = Object.values(env).flatMap((value) => value.split(delimiter));
    return {
      ...decided,
      sockets: [this.#sockets, ...decided.sockets],
      temporary: realpathSync(this.#run.temporary),
      needed: [...order.command, ...(order.mentions ?? []), ...selfCommand, ...values, home.root].filter(isAbsolute),
      network,
    };
  }

  async #startProxy(hosts: string[], order: Order): Promise<HostProxy> {
    const { startProxy } = await import('../sandbox/proxy.ts');
    const socket = this.#sandbox.tool === 'bubblewrap' ? join(this.#sockets, 'proxy') : undefined;
    return startProxy(hosts, socket, (target) => order.onRefusedHost?.(target));
  }

  async run(order: Order): Promise<Exit> {
    const [sandbox, progress, trail, { network, cwd }] = [this.#sandbox, this.#progress, this.#trail, this.#site];
    if (isMissing(sandbox)) requireEnough(this.#home, sandbox);
    const hosts = Array.isArray(network) ? [...network, ...(order.hosts ?? [])] : [];
    const proxy = sandbox.active && Array.isArray(network) ? await this.#startProxy(hosts, order) : undefined;
    try {
      if (order.usesOwn || order.standIn) mkdirSync(this.#run.own, { recursive: true });
      const env = this.#environment(order, proxy);
      const loopback = hosts.filter((host) => LOOPBACK.test(host));
      const way = proxy ? { proxy: proxy.address, loopback } : network === 'open' ? 'open' : 'none';
      const prefix = sandbox.active ? await sandboxPrefix(this.#home, sandbox, this.#policy(order, env, way)) : [];
      const contained = sandbox.tool === 'bubblewrap';
      this.#run.save(Object.assign(progress, { launched: true }));
      return await supervise({
        ...order,
        command: [...order.command, ...(order.args ?? [])],
        prefix,
        contained,
        cwd: cwd ?? this.#temporary,
        env,
        trail,
        onStart: (leader) => {
          progress.trail = { ...trail, leader };
          this.#run.trySave(progress);
        },
      });
    } finally {
      proxy?.close();
    }
  }
}
