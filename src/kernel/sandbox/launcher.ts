import { randomBytes } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { isInside, isWritable } from '../../base/files/files.ts';
import type { LaunchIdentity } from '../../base/system/processes.ts';
import type { Home } from '../home/home.ts';
import type { Contact } from '../records/contacts.ts';
import type { Progress, RunFolder } from '../records/run-folder.ts';
import type { SandboxStatus } from '../records/sandbox-status.ts';
import type { Network } from '../settings/network-setting.ts';
import { baseEnvironment, privateFolders, SOCKET_VARIABLE, toolSettings } from './environment.ts';
import { fromFootprints } from './footprints.ts';
import { serversIn } from './model-servers.ts';
import { openWayOut, type WayOut } from './network-access.ts';
import { runAsOwner } from './owners-cli.ts';
import { isHidden, type Place, places, realPaths } from './places.ts';
import { decidePlaces, type Grant, grantedPlaces, type Policy } from './policy.ts';
import { type Program, type ProgramRunner, windDown, withVariables } from './program.ts';
import { isMissing, requireEnough, sandboxPrefix } from './sandbox.ts';
import { type Exit, type Launch, supervise } from './supervise.ts';

/** Where programs run, and what the sandbox lets them reach. */
export interface SandboxSpec {
  /** The private temporary folder, if left out. */
  cwd?: string;
  /** The runtime's own choice, which may lie in its hidden state. */
  own: Partial<Grant>;
  hide?: string[];
  /** The owner's, from the settings. */
  grant?: Grant;
  network: Network | 'none';
  /** The workspaces' origins, which git may reach wherever they are. */
  origins?: string[];
  env?: Record<string, string>;
  /** Shares the cache and settings that wakes keep. What holds a secret from wakes must not: they can plant code there. */
  lasting?: boolean;
}

export type ProgramCall = Omit<Program, 'dismiss' | 'windDown' | 'withhold' | 'onLine' | 'onComplaint'> &
  Pick<Launch, 'stop' | 'onLine'> & {
    /** Added to the command. They may be a wake's words, so no path in them is made visible. */
    args?: string[];
    onRefusedHost?(target: string): void;
    onContact?(contact: Contact): void;
  };

/** What a shell would load from the lasting config folder. Each engine's footprint names its own. */
const SHELL_CONFIG = ['fish'];
const REFUSALS_KEPT = 5;
/** Stands for the hosts of a program that goes round the proxy, since none of them is seen. */
const UNSEEN = { host: 'an unrestricted network', isOutside: true };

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
  readonly #spec: SandboxSpec;
  readonly #sandbox: SandboxStatus;
  readonly #run: RunFolder;
  readonly #progress: Progress;
  readonly #trail: LaunchIdentity;
  #lastPlaces: Place[] = [];
  /** The hosts that the latest program was refused. */
  readonly refusedHosts = new Set<string>();

  constructor(home: Home, spec: SandboxSpec, sandbox: SandboxStatus, run: RunFolder, progress: Progress) {
    this.#home = home;
    this.#spec = spec;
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
  get surroundings(): Omit<ProgramRunner, 'variables' | 'run'> {
    const { given: scratch, own } = this.#run;
    return { home: this.#home, sandbox: this.#sandbox.tool, scratch, temporary: this.#temporary, own, runAsOwner };
  }

  /** Runs an engine's program with the owner's variables. `more` sees every line, and says when to stop. */
  runProgram(
    program: Program,
    variables: Record<string, string>,
    more: Pick<ProgramCall, 'stop' | 'onRefusedHost' | 'onContact'> & { log?(line: string): void },
  ): Promise<Exit> {
    return this.run({
      ...withVariables(program, variables),
      stop: AbortSignal.any([afterWindingDown(program, more.stop), ...(program.dismiss ? [program.dismiss] : [])]),
      hosts: [...(program.hosts ?? []), ...serversIn(this.#home, variables)],
      onRefusedHost: more.onRefusedHost,
      onContact: more.onContact,
      onLine(stream, line, whole) {
        more.log?.(line);
        if (stream === 'stdout') program.onLine?.(line, whole);
        else program.onComplaint?.(line);
      },
    });
  }

  #environment(order: ProgramCall, way: WayOut | undefined): Record<string, string> {
    const [home, temporary] = [this.#home, this.#temporary];
    const { PATH = '', ...base } = baseEnvironment(home);
    const folders = this.#spec.lasting
      ? privateFolders(home, home.state('cache'), home.state('config'))
      : privateFolders(home, join(temporary, 'cache'), temporary);
    const given = { ...this.#spec.env, ...order.env };
    const withGiven = (name: string) => way && given[name] && { [name]: `${way.env[name]} ${given[name]}` };
    return {
      ...base,
      ...(this.#sandbox.active && { ...folders, ...toolSettings(home) }),
      ...given,
      ...way?.env,
      ...withGiven('NODE_OPTIONS'),
      ...withGiven('JAVA_TOOL_OPTIONS'),
      PATH: way ? way.programs + delimiter + PATH : PATH,
      TMPDIR: temporary,
      // zsh's heredocs, and the cache of Apple's git and compilers, pay no heed to TMPDIR.
      TMPPREFIX: join(temporary, 'zsh'),
      ...(this.#sandbox.tool === 'seatbelt' && { xcrun_db: join(temporary, 'xcrun_db') }),
      [SOCKET_VARIABLE]: this.socket,
    };
  }

  #lastingPlaces(): Place[] {
    if (!this.#spec.lasting) return [];
    const [cache, config] = [this.#home.state('cache'), this.#home.state('config')];
    const obeyed = [...fromFootprints(this.#home, 'configFolders'), ...SHELL_CONFIG].map((name) => join(config, name));
    for (const folder of [cache, ...obeyed]) mkdirSync(folder, { recursive: true });
    return [...places('write', [cache, config]), ...places('hide', obeyed)];
  }

  #policy(order: ProgramCall, env: Record<string, string>, network: Policy['network']): Policy {
    const home = this.#home;
    const { own, grant = { read: [], write: [] } } = this.#spec;
    const ownPlaces = [
      ...places('read', [home.state('bin'), this.#run.given, this.#sockets, ...(own.read ?? [])]),
      ...grantedPlaces(home, 'read', order.read ?? []),
      ...places('write', [...(own.write ?? []), ...(order.usesOwn ? [this.#run.own] : [])]),
      ...grantedPlaces(home, 'write', order.write ?? []),
      ...places('hide', this.#spec.hide ?? []),
      ...this.#lastingPlaces(),
    ];
    const { PATH = '', ...others } = env;
    const pathsIn = (words: string[]) => words.map((word) => word.replace(/^--[\w-]+=/, '')).filter(isAbsolute);
    const decided = decidePlaces(home, grant, ownPlaces, {
      searched: PATH.split(delimiter),
      commands: pathsIn([...order.command, ...(order.mentions ?? [])]),
      values: pathsIn([...Object.values(others).flatMap((value) => value.split(delimiter)), '/etc/resolv.conf']),
    });
    this.#lastPlaces = decided.places;
    return {
      ...decided,
      sockets: [this.#sockets, ...decided.sockets],
      temporary: realpathSync(this.#run.temporary),
      network,
      preferenceDomains: fromFootprints(home, 'preferenceDomains'),
    };
  }

  /** Whether the latest program was kept from seeing this path, which exists. A folder that it saw a part of does not count. */
  hid(path: string): boolean {
    const isPartlyShown = (real: string) =>
      this.#lastPlaces.some((place) => place.access !== 'hide' && isInside(place.path, real));
    return realPaths([path]).some((real) => isHidden(real, this.#lastPlaces) && !isPartlyShown(real));
  }

  async #openWayOut(order: ProgramCall): Promise<WayOut | undefined> {
    const { network, origins = [] } = this.#spec;
    this.refusedHosts.clear();
    if (!this.#sandbox.active || network === 'none') return undefined;
    if (network === 'unrestricted') return void order.onContact?.(UNSEEN);
    return openWayOut(this.#home, {
      network,
      origins,
      hosts: order.hosts ?? [],
      socket: this.#sandbox.tool === 'bubblewrap' ? join(this.#sockets, 'proxy') : undefined,
      onRefusal: (host) => {
        if (this.refusedHosts.has(host) || this.refusedHosts.size >= REFUSALS_KEPT) return;
        this.refusedHosts.add(host);
        order.onRefusedHost?.(host);
      },
      onContact: (contact) => order.onContact?.(contact),
    });
  }

  async run(order: ProgramCall): Promise<Exit> {
    const [sandbox, progress, trail, { network, cwd }] = [this.#sandbox, this.#progress, this.#trail, this.#spec];
    if (isMissing(sandbox)) requireEnough(this.#home, sandbox);
    const way = await this.#openWayOut(order);
    try {
      if (order.usesOwn) mkdirSync(this.#run.own, { recursive: true });
      const env = this.#environment(order, way);
      const reach = way?.wall ?? (network === 'unrestricted' ? network : 'none');
      const prefix = sandbox.active ? await sandboxPrefix(this.#home, sandbox, this.#policy(order, env, reach)) : [];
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
      way?.close();
    }
  }
}
