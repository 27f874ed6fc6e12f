import type { EngineDriver } from '../../kernel/api/engine.ts';
import type { Home, Runtime } from '../../kernel/home/home.ts';
import type { Footprint } from '../../kernel/sandbox/footprints.ts';

/** What the owner sets for one engine, under `engine` or `engines.NAME`. */
export interface EngineSettings {
  kind: string;
  model: string | null;
  command: string[];
  env: string[];
  provider: string | null;
  url: string | null;
  key: string | null;
}

/** One engine as the settings describe it, with its defaults filled in. */
export interface Choice extends EngineSettings {
  declaration: EngineDeclaration;
  /** The engine's name in `engines`, or else its kind. */
  name: string;
  /** Where its settings are, for a hint: `engine` or `engines.NAME`. */
  setting: string;
  /** What a usage limit or a lost login is recorded against. */
  id: string;
  /** The `engine.model` that it does not use, since that is another engine's. */
  passedOver?: string;
  /** The setting that names its model, if that is a kind of wake's and not its own. */
  modelSetting?: string;
  /** The newer model of the same line as its own, if one is known. */
  successor?: string;
}

/** A home, and the names of the secrets and variables that an engine's programs get there. */
export interface EngineContext {
  home: Home;
  passed: string[];
}

/** All that a driver is made from: one engine's settings, in one home. */
export type EngineConfig = Choice & EngineContext;

/** An agent CLI that selfsame is tested with. These programs change fast, so `doctor` names any other version. */
export interface VendorCli {
  /** The CLI's name on PATH. */
  program: string;
  title: string;
  /** The CLI's npm package. */
  package: string;
  /** The version that the tests run. */
  tested: string;
}

/** The models of one maker. */
export interface ModelFamily {
  maker: string;
  /** Matches the names of its models. */
  names: RegExp;
  /** The model that is used if the owner names none. Null leaves the choice to the engine. */
  usual: string | null;
  /** Models that a home's settings may name although its owner chose none. */
  unchosen?: string[];
  /** The current model of each line, after a pattern for that line's names. The first that matches counts. */
  successors?: [line: RegExp, current: string][];
}

/** An MCP server or a skill that the owner has given a CLI. A server is as the CLI's settings have it, secrets and all. */
export type InstalledTool = { name: string } & (
  | { kind: 'server'; server: Record<string, unknown> }
  | { kind: 'skill'; folder: string }
);

/** The paths of the agent CLIs that are on PATH, by their names. */
export type FoundClis = Record<string, string>;

/** How `selfsame init` offers an engine, and what it asks about it. */
export interface EngineOffer {
  label: string;
  hint(found: FoundClis): string;
  /** The `engine.command` to write. */
  command?(found: FoundClis): string[];
  /** For a CLI that is billed either to its own login or to a key. */
  billing?: {
    key: string;
    /** Whether the CLI's own login is paid by the token, and so is no subscription. */
    isLoginMetered(user: Pick<Home, 'runtime'>): boolean;
    /** A subscription's token that needs no login on this machine: its variable, and the command that prints it. */
    token?: { name: string; command: string };
  };
  /** For an engine that takes a server's URL: whose models it can run without one. */
  withoutUrl?: ModelFamily[];
  /** The owner's tools that the CLI has, and that a wake could be lent. */
  installedTools?(runtime: Runtime): InstalledTool[];
  /** The engine's only gap is that it reports no cost, which the summary of a new home says anyway. */
  omitsGaps?: true;
}

/**
 * All that selfsame knows about one kind of engine. Each folder of `src/engines` exports one, and `list.ts` names them.
 * The settings, `init`, `doctor`, the gate and the sandbox all follow from these, and name no engine themselves. Only
 * `kind`, `offer` and `driver` are required.
 */
export interface EngineDeclaration {
  /** The value of `engine.kind`. Ledgers store it, so it never changes. */
  kind: string;
  offer: EngineOffer;
  /** Makes what runs a wake, and tells `doctor` whether the engine starts and is logged in. */
  driver(engine: EngineConfig): EngineDriver;
  /** The driver fetches the owner's new words before each step, through `Job.steering`. */
  fetchesSteering?: true;

  /** The one CLI that the engine runs. `engine.command` then only says where that is. */
  cli?: VendorCli;
  /** Set if the engine runs whatever `engine.command` names: those of such programs that selfsame knows. */
  anyProgram?: { known: VendorCli[] };
  /** What tells two engines of one name apart, when a limit is recorded. Usually the model. */
  idParts?(engine: EngineSettings): (string | null)[];

  /** The engine's credentials, config folders and servers. The sandbox applies these whichever engine a home uses. */
  footprint?: Footprint;
  /** Files and folders that the engine obeys on sight, in any folder. The gate lets no wake land one. */
  obeyedFiles?: string[];

  /** The variables that its programs can be billed by. They are kept from the programs of engines that have other keys. */
  keys?: string[];
  /** The `keys` that apply with these settings, if not all. With none, its programs get every key that is passed. */
  keysFor?(engine: EngineSettings): string[];
  /** A further key, which the CLI's own settings name. */
  providerKey?(context: EngineContext): string | undefined;
  /** The engine's programs also get the keys that no engine of the home is billed by, since those are meant for the work. */
  getsUnusedKeys?: true;
  /** For an engine whose key stays with the runtime. Its programs get no engine's key in their environment. */
  runtimeKey?: {
    name(engine: EngineSettings): string | undefined;
    /** The same name, if the owner has agreed that the key is billed. */
    billed(engine: EngineConfig): string | undefined;
  };
  /**
   * Patterns for the variables that decide how its vendor is reached. A wake without the owner's tools gets these on
   * any engine.
   */
  accessVariables?(passed: string[]): RegExp[];

  /** The vendor's models, and the usual one. */
  models?: ModelFamily;
  /** Whose models the engine runs with these settings, if not always those. Undefined if it may run anyone's. */
  modelsFor?(engine: EngineSettings): ModelFamily | undefined;
  /** Set if the engine takes no model: what to show in place of one. */
  noModel?: { shown: string | null };
  /** Whether the engine is sent to a server that may have any maker's models. */
  hasGateway?(engine: EngineSettings, context: EngineContext): boolean;
  /**
   * A further reason to take `engine.model` for another engine's. `defaults` are the models that selfsame itself writes
   * there.
   */
  refusesModel?(engine: EngineSettings, defaults: string[]): boolean;
}
