import { join } from 'node:path';
import type { Finding } from '../../kernel/api/engine.ts';
import {
  missingProgram,
  type OwnersCli,
  type Program,
  type ProgramRunner,
  resolveCommand,
} from '../../kernel/sandbox/program.ts';
import type { EngineConfig, VendorCli } from './declaration.ts';

export function missingCli({ home, command, setting }: EngineConfig, vendor: VendorCli): string | undefined {
  if (resolveCommand(home, command)) return undefined;
  const remedy = `Install ${vendor.title} (npm install -g ${vendor.package}), or give its path in ${setting}.command.`;
  return `${missingProgram(command[0] ?? '')} ${remedy}`;
}

export function versionFinding({ title, tested }: VendorCli, said: string): Finding {
  const version = /\d+\.\d+\.\d+\S*/.exec(said)?.[0];
  if (version === tested) return { name: 'engine', found: `${title} ${version} starts; that is the tested version` };
  const found = `${title} ${version ?? 'of an unknown version'} starts, but selfsame was tested with ${tested}`;
  return { name: 'engine', found, isWarning: true };
}

/** Runs a CLI for a short answer. */
export async function askCli(runner: ProgramRunner, program: Program): Promise<{ text: string; failure?: string }> {
  let text = '';
  const onLine = (line: string) => {
    text = `${text}${line}\n`.slice(0, 10_000);
  };
  const exit = await runner.run({ ...program, input: '', onLine });
  return { text: text.trim(), failure: exit.code === 0 ? undefined : exit.description };
}

/**
 * Why an engine must not start. Without its key a CLI would fall back on a login, and bill what the owner did not
 * choose.
 */
export function missingKey({ home }: EngineConfig, key: string | undefined): string | undefined {
  if (!key || home.variable(key)) return undefined;
  return `Billing is by ${key}, which has no value. Give it one with \`selfsame secret set ${key}\`.`;
}

export function billedBy({ home }: EngineConfig, key: string): string {
  return `API (${key}${home.variable(key) ? '' : ', which has no value here'})`;
}

/** Names the server too, if it is not the vendor's own, so that the owner sees where a key goes. */
export function billedAt(engine: EngineConfig, key: string | undefined, url: string | undefined): string {
  const host = url && (URL.parse(url)?.host ?? 'an address that is no URL');
  return key ? `${billedBy(engine, key)}${host ? ` at ${host}` : ''}` : `by the server at ${host}, with no key`;
}

/** XDG variables that replace the folders which last from wake to wake, where one could leave settings for the next. */
export function throwawayFolders(cliFolder: string): Record<string, string> {
  const names = ['config', 'data', 'cache', 'state'];
  return Object.fromEntries(names.map((name) => [`XDG_${name.toUpperCase()}_HOME`, join(cliFolder, name)]));
}

/** The engine's CLI for `runAsOwner`, with those of the passed variables that begin with `prefix`. */
export function ownersCli(
  { home, command, setting, passed }: EngineConfig,
  { program }: VendorCli,
  prefix: string,
): OwnersCli {
  return { home, program, command, setting, variables: passed.filter((name) => name.startsWith(prefix)) };
}
