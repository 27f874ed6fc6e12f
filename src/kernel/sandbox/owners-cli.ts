import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { createInterface } from 'node:readline';
import { SECOND } from '../../base/text/quantity.ts';
import { handOverVariables } from '../secrets/variables.ts';
import { folderVariables } from './credentials.ts';
import { baseEnvironment } from './environment.ts';
import { isInAny, realPaths } from './places.ts';
import { grantedPaths } from './policy.ts';
import type { OwnersCli, OwnersRun } from './program.ts';
import { trustedCommand } from './trusted-command.ts';

const TIMEOUT = 45 * SECOND;
const OUTPUT_KEPT = 10_000;

/** If the engine's command is a wrapper that a wake could rewrite, the plain CLI on PATH serves as well. */
function trustedCli({ home, setting, command, program }: OwnersCli): string[] {
  try {
    return trustedCommand(home, `${setting}.command`, command);
  } catch (refusal) {
    try {
      return trustedCommand(home, `${setting}.command`, [program]);
    } catch {
      throw refusal;
    }
  }
}

function ownersEnvironment({ home, variables }: OwnersCli): Record<string, string | undefined> {
  const { PATH = '', ...base } = baseEnvironment(home);
  const writable = [home.root, ...grantedPaths(home, home.settings['sandbox.write'])];
  const isSafe = (folder: string) => ![folder, ...realPaths([folder])].some((path) => isInAny(path, writable));
  const folders = [...folderVariables(home), 'XDG_CONFIG_HOME'].map((name) => [name, home.runtime.env[name]]);
  return {
    ...base,
    ...handOverVariables(home, variables),
    ...Object.fromEntries(folders),
    PATH: PATH.split(delimiter).filter(isSafe).join(delimiter),
  };
}

/**
 * Runs an engine's CLI outside the sandbox, as the owner would, and returns the end of what it printed. Only there can it
 * take its locks and reach the keychain. The CLI gets no program, folder or word that a wake could have written.
 */
export async function runAsOwner(cli: OwnersCli, { args, env, input = '', isLastLine }: OwnersRun): Promise<string> {
  const [program = '', ...words] = trustedCli(cli);
  // In a session of its own, so that Ctrl-C cannot end it between spending a refresh token and saving the next.
  const options = { cwd: '/', env: { ...ownersEnvironment(cli), ...env }, detached: true };
  const child = spawn(program, [...words, ...args], options);
  let said = '';
  const keep = (line: string) => {
    said = `${said}${line}\n`.slice(-OUTPUT_KEPT);
  };
  createInterface(child.stderr).on('line', keep);
  createInterface(child.stdout).on('line', (line) => {
    keep(line);
    if (isLastLine?.(line)) child.stdin.end();
  });
  child.stdin.on('error', () => {}).write(input);
  if (!isLastLine) child.stdin.end();
  const timer = setTimeout(() => {
    keep(`It had not finished after ${TIMEOUT / SECOND} seconds.`);
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The CLI has exited, and only something that it started holds its output open.
    }
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
  }, TIMEOUT);
  await once(child, 'close').finally(() => clearTimeout(timer));
  return cli.home.secrets().redact(said.trim());
}
