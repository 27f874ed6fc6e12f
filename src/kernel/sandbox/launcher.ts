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
import { type NetworkAccess, openNetworkAccess } from './network-access.ts';
import { runAsOwner } from './owners-cli.ts';
import { isHidden, type Place, places, realPaths } from './places.ts';
import { decidePlaces, type Grant, grantedPlaces, type Policy } from './policy.ts';
import { type Program, type ProgramRunner, windDown, withVariables } from './program.ts';
import { isMissing, requireEnough, sandboxPrefix } from './sandbox.ts';
import { type Exit, type Launch, supervise } from './supervise.ts';

/**
 * What a group of programs is meant to reach: a folder to run in, paths to read and write, and a network. A wake and each
 * command that the runtime runs apart from a wake have one. A `Launcher` combines the spec with the needs of one
 * `Program` into the `Policy` that is enforced.
 */
export interface SandboxSpec {
  /** The folder in which programs start. If left out, the private temporary folder. */
  cwd?: string;
  /** Paths that the runtime itself opens. Unlike those of `grant`, they may lie in its hidden state folder. */
  own: Partial<Grant>;
  hide?: string[];
  /** Paths that the owner has opened in the settings. */
  grant?: Grant;
  network: Network | 'none';
  /** The workspaces' origins, which git may reach wherever they are. */
  origins?: string[];
  env?: Record<string, string>;
  /**
   * Shares the cache and config folders that wakes keep. Never for a program with a secret that wakes lack: they can
   * plant code there.
   */
  lasting?: boolean;
}

/** A `Program` as `Launcher.run` takes it: with its environment complete, and a signal that stops it. */
export type ProgramCall = Omit<Program, 'dismiss' | 'windDown' | 'withhold' | 'onLine' | 'onStderrLine'> &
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

/**
 * Starts the programs of one wake or one sandboxed command, all under one `SandboxSpec`. For each program the launcher
 * builds the allowed environment, opens the proxy, decides the `Policy` and has `supervise` run the program inside
 * bubblewrap or Seatbelt, if there is a sandbox. Each launch is noted in the run's folder, so that the next start can
 * find and end what a crash has left running.
 */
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

  /** The parts of a `ProgramRunner` that are the same for every engine. */
  get surroundings(): Omit<ProgramRunner, 'variables' | 'run'> {
    const { given: scratch, own: cliFolder } = this.#run;
    return {
      home: this.#home,
      sandbox: this.#sandbox.tool,
      scratch,
      temporary: this.#temporary,
      cliFolder,
      runAsOwner,
    };
  }

  /**
   * Runs an engine's program with the owner's variables. `options` says when to stop it, and gets every line for the
   * log.
   */
  runProgram(
    program: Program,
    variables: Record<string, string>,
    options: Pick<ProgramCall, 'stop' | 'onRefusedHost' | 'onContact'> & { log?(line: string): void },
  ): Promise<Exit> {
    return this.run({
      ...withVariables(program, variables),
      stop: AbortSignal.any([afterWindingDown(program, options.stop), ...(program.dismiss ? [program.dismiss] : [])]),
      hosts: [...(program.hosts ?? []), ...serversIn(this.#home, variables)],
      onRefusedHost: options.onRefusedHost,
      onContact: options.onContact,
      onLine(stream, line, whole) {
        options.log?.(line);
        if (stream === 'stdout') program.onLine?.(line, whole);
        else program.onStderrLine?.(line);
      },
    });
  }

  #environment(call: ProgramCall, access: NetworkAccess | undefined): Record<string, string> {
    const home = this.#home;
    const temporary = this.#temporary;
    const { PATH = '', ...base } = baseEnvironment(home);
    const folders = this.#spec.lasting
      ? privateFolders(home, home.state('cache'), home.state('config'))
      : privateFolders(home, join(temporary, 'cache'), temporary);
    const given = { ...this.#spec.env, ...call.env };
    const withGiven = (name: string) => access && given[name] && { [name]: `${access.env[name]} ${given[name]}` };
    return {
      ...base,
      ...(this.#sandbox.active && { ...folders, ...toolSettings(home) }),
      ...given,
      ...access?.env,
      ...withGiven('NODE_OPTIONS'),
      ...withGiven('JAVA_TOOL_OPTIONS'),
      PATH: access ? access.programs + delimiter + PATH : PATH,
      TMPDIR: temporary,
      // zsh's heredocs, and the cache of Apple's git and compilers, pay no heed to TMPDIR.
      TMPPREFIX: join(temporary, 'zsh'),
      ...(this.#sandbox.tool === 'seatbelt' && { xcrun_db: join(temporary, 'xcrun_db') }),
      [SOCKET_VARIABLE]: this.socket,
    };
  }

  #lastingPlaces(): Place[] {
    if (!this.#spec.lasting) return [];
    const cache = this.#home.state('cache');
    const config = this.#home.state('config');
    const obeyed = [...fromFootprints(this.#home, 'configFolders'), ...SHELL_CONFIG].map((name) => join(config, name));
    for (const folder of [cache, ...obeyed]) mkdirSync(folder, { recursive: true });
    return [...places('write', [cache, config]), ...places('hide', obeyed)];
  }

  #policy(call: ProgramCall, env: Record<string, string>, network: Policy['network']): Policy {
    const home = this.#home;
    const { own, grant = { read: [], write: [] } } = this.#spec;
    const ownPlaces = [
      ...places('read', [home.state('bin'), this.#run.given, this.#sockets, ...(own.read ?? [])]),
      ...grantedPlaces(home, 'read', call.read ?? []),
      ...places('write', [...(own.write ?? []), ...(call.usesCliFolder ? [this.#run.own] : [])]),
      ...grantedPlaces(home, 'write', call.write ?? []),
      ...places('hide', this.#spec.hide ?? []),
      ...this.#lastingPlaces(),
    ];
    const { PATH = '', ...others } = env;
    const pathsIn = (words: string[]) => words.map((word) => word.replace(/^--[\w-]+=/, '')).filter(isAbsolute);
    const decided = decidePlaces(home, grant, ownPlaces, {
      searched: PATH.split(delimiter),
      commands: pathsIn([...call.command, ...(call.mentions ?? [])]),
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

  /**
   * Whether the latest program was kept from seeing this path, which exists. A folder that it saw a part of does not
   * count.
   */
  hid(path: string): boolean {
    const isPartlyShown = (real: string) =>
      this.#lastPlaces.some((place) => place.access !== 'hide' && isInside(place.path, real));
    return realPaths([path]).some((real) => isHidden(real, this.#lastPlaces) && !isPartlyShown(real));
  }

  async #openNetworkAccess(call: ProgramCall): Promise<NetworkAccess | undefined> {
    const { network, origins = [] } = this.#spec;
    this.refusedHosts.clear();
    if (!this.#sandbox.active || network === 'none') return undefined;
    if (network === 'unrestricted') return void call.onContact?.(UNSEEN);
    return openNetworkAccess(this.#home, {
      network,
      origins,
      hosts: call.hosts ?? [],
      socket: this.#sandbox.tool === 'bubblewrap' ? join(this.#sockets, 'proxy') : undefined,
      onRefusal: (host) => {
        if (this.refusedHosts.has(host) || this.refusedHosts.size >= REFUSALS_KEPT) return;
        this.refusedHosts.add(host);
        call.onRefusedHost?.(host);
      },
      onContact: (contact) => call.onContact?.(contact),
    });
  }

  async run(call: ProgramCall): Promise<Exit> {
    const sandbox = this.#sandbox;
    const progress = this.#progress;
    const trail = this.#trail;
    const { network, cwd } = this.#spec;
    if (isMissing(sandbox)) requireEnough(this.#home, sandbox);
    const access = await this.#openNetworkAccess(call);
    try {
      if (call.usesCliFolder) mkdirSync(this.#run.own, { recursive: true });
      const env = this.#environment(call, access);
      const reachable = access?.proxied ?? (network === 'unrestricted' ? network : 'none');
      const prefix = sandbox.active ? await sandboxPrefix(this.#home, sandbox, this.#policy(call, env, reachable)) : [];
      const contained = sandbox.tool === 'bubblewrap';
      this.#run.save(Object.assign(progress, { launched: true }));
      return await supervise({
        ...call,
        command: [...call.command, ...(call.args ?? [])],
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
      access?.close();
    }
  }
}
