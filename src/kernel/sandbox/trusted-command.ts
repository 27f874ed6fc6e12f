import { basename, isAbsolute } from 'node:path';
import { isInside, lookAt } from '../../base/files/files.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { INTERPRETER } from '../gate/obeyed.ts';
import type { Home } from '../home/home.ts';
import { expandTilde } from '../home/state-folder.ts';
import { realPaths } from './places.ts';
import { grantedPaths } from './policy.ts';
import { missingProgram, resolveCommand } from './program.ts';

/**
 * A command from the settings that runs with more than a wake has, with its program as a full path. Neither that nor a
 * script that it names may be something that a wake can rewrite.
 */
export function trustedCommand(home: Home, setting: string, configured: string[]): string[] {
  const command = resolveCommand(
    home,
    configured.map((word) => expandTilde(home.runtime, word)),
  );
  if (!command) throw new Refusal(`${setting}: ${missingProgram(configured[0] ?? '')}`);
  const inner = command.flatMap((word) => word.split(/[\s;&|'"=]+/)).map((word) => expandTilde(home.runtime, word));
  const isInterpreted = inner.some((word) => INTERPRETER.test(basename(word)));
  const named = [...command, ...(isInterpreted ? inner.filter((word) => lookAt(word)?.isFile()) : [])].filter(
    isAbsolute,
  );
  const paths = [...named, ...realPaths(named)];
  const refuse = (where: string) =>
    new Refusal(`${setting} names a file in ${where}, which a wake could rewrite; keep it elsewhere.`);
  if (paths.some((path) => isInside(path, home.root))) throw refuse('the home');
  if (paths.some((path) => isInside(path, home.state()))) throw refuse("the runtime's folder for this home");
  // In these folders a command may well be meant to read or write data, so only what can be run counts.
  const writable = grantedPaths(home, home.settings['sandbox.write']);
  const isScript = (path: string) =>
    lookAt(path)?.isSymbolicLink() || (lookAt(path)?.isFile() && (isInterpreted || (lookAt(path)?.mode ?? 0) & 0o111));
  if (paths.some((path) => isScript(path) && writable.some((folder) => isInside(path, folder))))
    throw refuse('sandbox.write');
  return command;
}
