// Which of the owner's keys and variables each engine's programs get.
import { hash } from 'node:crypto';
import { basename } from 'node:path';
import type { Home } from '../kernel/home/home.ts';
import { choicesFor, wakeKindsInUse } from './choice.ts';
import { declaredEngines } from './declared.ts';
import type { Choice, EngineConfig, EngineContext } from './shared/declaration.ts';

/** The keys that any kind of engine can be billed by. */
export function declaredKeys(home: Home): string[] {
  return declaredEngines(home).flatMap(({ keys = [] }) => keys);
}

function ownKeys(choice: Choice): string[] {
  const { keys = [], keysFor } = choice.declaration;
  return keysFor?.(choice) ?? keys;
}

/** The keys that the engines of this home can be billed by. */
function keysInUse(context: EngineContext): string[] {
  const choices = wakeKindsInUse(context.home).flatMap((kind) => choicesFor(context, kind));
  return choices.flatMap((choice) => choice.declaration.runtimeKey?.name(choice) ?? ownKeys(choice));
}

/**
 * A key that is passed for one engine must not reach the shell of another. An engine that may run any model gets them
 * all.
 */
function withheldKeys(context: EngineContext, choice: Choice): string[] {
  const { runtimeKey, getsUnusedKeys, providerKey } = choice.declaration;
  const own = ownKeys(choice);
  if (own.length === 0 && !runtimeKey) return [];
  const allowed = [...own, providerKey?.(context)];
  return (getsUnusedKeys ? keysInUse(context) : declaredKeys(context.home)).filter((key) => !allowed.includes(key));
}

/** What an engine's programs get: what the context passes to every engine, without others' keys, and its own `env`. */
export function passedToEngine(context: EngineContext, choice: Choice): string[] {
  const withheld = withheldKeys(context, choice);
  return [...new Set([...context.passed.filter((name) => !withheld.includes(name)), ...choice.env])];
}

/** The passed variables that decide how an engine reaches its model. */
export function accessVariablesOf(engine: EngineConfig): string[] {
  const { home, passed, env, declaration } = engine;
  const named = [...home.settings['engine.env'], ...env, declaration.providerKey?.(engine)];
  const patterns = [
    ...declaredEngines(home).flatMap(({ accessVariables }) => accessVariables?.(passed) ?? []),
    ...(declaration.anyProgram ? [/_(API_KEY|BASE_URL)$/] : []),
  ];
  return passed.filter((name) => named.includes(name) || patterns.some((pattern) => pattern.test(name)));
}

/**
 * A name that engines share if they are billed together: by the key that they are given, or else by a program's own
 * login.
 */
export function billingIdOf(engine: EngineConfig): string {
  const { home, kind, command, url, passed, declaration } = engine;
  const own = ownKeys(engine);
  const names = declaration.runtimeKey
    ? [declaration.runtimeKey.billed(engine) ?? '']
    : passed.filter((name) => (own.length > 0 ? own.includes(name) : name.endsWith('_API_KEY')));
  const keys = names.flatMap((name) => home.variable(name) ?? []);
  const program = declaration.anyProgram ? basename(command[0] ?? '') : '';
  return keys.length > 0 ? hash('sha256', keys.sort().join()) : [kind, program, url].join();
}
