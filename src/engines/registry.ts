import { hash } from 'node:crypto';
import { basename } from 'node:path';
import type { Behaviour, Engine, Setup } from '../kernel/api/engine.ts';
import type { Home, Runtime } from '../kernel/home/home.ts';
import { knownAgent } from './acp/agents.ts';
import { acpEngine } from './acp/engine.ts';
import { apiEngine, billedKey, keyOf } from './api/engine.ts';
import { type Choice, choicesFor, type Gateways } from './choice.ts';
import { claudeEngine } from './claude/engine.ts';
import { codexEngine } from './codex/engine.ts';
import { ownProvider } from './codex/login.ts';
import { commandEngine } from './command/engine.ts';
import { demoEngine } from './demo/engine.ts';
import { providerOf } from './models.ts';
import type { EngineKind } from './settings.ts';

const ENGINES: Record<EngineKind, (setup: Setup) => Behaviour> = {
  claude: claudeEngine,
  codex: codexEngine,
  acp: acpEngine,
  api: apiEngine,
  command: commandEngine,
  demo: demoEngine,
};

/** What each kind of CLI is billed by. */
const KEYS: Partial<Record<EngineKind | 'gemini', string[]>> = {
  claude: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
  codex: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
  gemini: ['GEMINI_API_KEY'],
};

const keysOf = ({ kind, command }: Choice) => KEYS[kind === 'acp' && knownAgent(command)?.maker ? 'gemini' : kind];

/** The same for engines that are billed together: by the key that they are given, or else by the program's own login. */
export function loginOf(engine: Engine): string {
  const { home, kind, command, url, passed } = engine;
  const given = passed.filter((name) => keysOf(engine)?.includes(name) ?? name.endsWith('_API_KEY'));
  const keys = (kind === 'api' ? [billedKey(engine) ?? ''] : given).flatMap((name) => home.variable(name) ?? []);
  const program = kind === 'acp' || kind === 'command' ? basename(command[0] ?? '') : '';
  return keys.length > 0 ? hash('sha256', keys.sort().join()) : [kind, program, url].join();
}

/** Any other kind of wake has the engines that it would have with no settings of its own. */
function kindsInUse({ settings }: Home): string[] {
  return [...new Set(['work', ...settings.kinds.keys(), ...(settings.kinds.has('work') ? ['any other'] : [])])];
}

function gatewaysOf(home: Home, passed: string[]): Gateways {
  return (engine) => {
    if (engine.kind === 'api' && engine.url) return true;
    const vendor = engine.kind === 'api' ? providerOf(engine) : engine.kind;
    if (vendor === 'claude' || vendor === 'anthropic') return passed.includes('ANTHROPIC_BASE_URL');
    if (vendor === 'codex' && ownProvider({ home, passed })) return true;
    return vendor !== 'acp' && passed.includes('OPENAI_BASE_URL');
  };
}

/**
 * A key that is passed for one engine must not reach the shell of another. An engine that may run any model gets them all.
 * So does Claude Code, but for those of this home's other engines: a key passed to it alone is meant for the work.
 */
function foreignKeys(home: Home, shared: string[], choice: Choice): string[] {
  const own = keysOf(choice);
  if (!own && choice.kind !== 'api') return [];
  const everyEngine = () =>
    kindsInUse(home).flatMap((kind) => choicesFor(home.settings, gatewaysOf(home, shared), kind));
  const others =
    choice.kind === 'claude'
      ? everyEngine().flatMap((each) => (each.kind === 'api' ? keyOf(each) : keysOf(each)) ?? [])
      : Object.values(KEYS).flat();
  const providers = choice.kind === 'codex' && ownProvider({ home, passed: shared })?.settings.env_key;
  return others.filter((key) => !own?.includes(key) && key !== providers);
}

const BARE = { setting: 'engine', env: [] as string[], model: null, provider: null, url: null, key: null };

const supplied = new WeakMap<Runtime, { name: string; behaviour: Behaviour }>();

/** Homes that are opened with this runtime run every wake on this engine, whatever their settings say. */
export function supplyEngine(runtime: Runtime, name: string, behaviour: Behaviour): void {
  supplied.set(runtime, { name, behaviour });
}

/** The engines for a kind of wake, in the order in which they are tried. */
export function enginesFor(home: Home, kind = 'work'): [Engine, ...Engine[]] {
  const own = supplied.get(home.runtime);
  if (own) {
    const { name, behaviour } = own;
    return [{ ...BARE, ...behaviour, kind: 'demo', name, id: name, title: name, home, passed: [], command: [] }];
  }
  const shared = home.passedTo('work');
  const build = (choice: Choice): Engine => {
    const foreign = foreignKeys(home, shared, choice);
    const passed = [...new Set([...shared.filter((name) => !foreign.includes(name)), ...choice.env])];
    const setup = { ...choice, home, passed };
    return { ...setup, ...ENGINES[choice.kind](setup) };
  };
  const [first, ...rest] = choicesFor(home.settings, gatewaysOf(home, shared), kind);
  return [build(first), ...rest.map(build)];
}

/** Those of them that can start here. If none can, the first, which says why. */
export function usableEngines(home: Home, kind = 'work'): Engine[] {
  const all = enginesFor(home, kind);
  const usable = all.length > 1 ? all.filter((engine) => !engine.obstacle()) : [];
  return usable.length > 0 ? usable : [all[0]];
}

/** With only those of the work's secrets that decide how it reaches its model, so that it is billed as work is. */
export function bareVariables({ home, kind, passed, env }: Engine): string[] {
  const named = [...home.settings['engine.env'], ...env];
  const providers = kind === 'codex' && ownProvider({ home, passed })?.settings.env_key;
  const isOnCloud = passed.some((name) => name.startsWith('CLAUDE_CODE_USE_'));
  return passed.filter(
    (name) =>
      named.includes(name) ||
      name === providers ||
      /^(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI)_/.test(name) ||
      (isOnCloud && /^(AWS|GOOGLE|CLOUD_ML|VERTEX)_/.test(name)) ||
      ((kind === 'acp' || kind === 'command') && /_(API_KEY|BASE_URL)$/.test(name)),
  );
}

/** Stands in for an engine, to run a shell command as a wake. It gets the work's secrets, and no model's key. */
export function shellEngine(home: Home, script: string): Engine {
  const passed = home.passedTo('work').filter((name) => !Object.values(KEYS).flat().includes(name));
  const command = ['/bin/sh', '-c', `exec < /dev/null\n${script}`];
  const setup: Setup = { ...BARE, kind: 'command', name: 'sh', id: 'sh', command, home, passed };
  return { ...setup, ...commandEngine(setup) };
}

/** The first choice for work. */
export function engineOf(home: Home): Engine {
  return enginesFor(home)[0];
}

/** Every engine that some kind of wake may use, once. */
export function allEngines(home: Home): Engine[] {
  const all = kindsInUse(home).flatMap((kind) => enginesFor(home, kind));
  return [...new Map(all.map((engine) => [engine.id, engine])).values()];
}
