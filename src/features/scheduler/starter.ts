// The starter script. An upgrade of Node or of selfsame deletes the path that it was installed at. So whatever starts
// selfsame months from now, such as a service or a connected client, runs a shell script that looks for both.

import { existsSync } from 'node:fs';
import { delimiter, dirname, isAbsolute } from 'node:path';
import { parseJson, readBytes, writeWhole } from '../../base/files/files.ts';
import { selfCommand } from '../../base/system/package.ts';
import { shellQuote } from '../../base/text/text.ts';
import type { Home, Runtime } from '../../kernel/home/home.ts';
import { stateRoot } from '../../kernel/home/state-folder.ts';

const STARTER_FILE = 'start-selfsame.sh';
/** Names a file of `export` lines for the script to read: those that a service's file or a cron line cannot hold. */
export const VARIABLES_FILE = 'SELFSAME_VARIABLES';

const USUAL_FOLDERS = ['/opt/homebrew/bin', '/home/linuxbrew/.linuxbrew/bin', '/usr/local/bin', '/usr/bin'];

/** A shell pattern for this path in any version, as in `Cellar/node@22/22.18.0_1`, `node/v22.18.0` and `selfsame@0.1.0`. */
function anyVersion(path: string): string {
  return path
    .split(/(?:@\d|\d+\.\d+\.\d)[^/]*/)
    .map((part) => part && shellQuote(part))
    .join('*');
}

/** The text of the script, which uses only shell builtins, since nothing on the recorded PATH may be left. */
export function starterText(runtime: Runtime): string {
  const [node, script] = selfCommand;
  const folders = [...(runtime.env.PATH ?? '').split(delimiter).filter(isAbsolute), ...USUAL_FOLDERS];
  return `#!/bin/sh
# Starts selfsame, also after an upgrade has moved it or Node. It was written for:
# ${JSON.stringify(selfCommand)}
[ -z "$${VARIABLES_FILE}" ] || [ ! -r "$${VARIABLES_FILE}" ] || . "$${VARIABLES_FILE}"
export XDG_STATE_HOME=${shellQuote(dirname(stateRoot(runtime)))}
folders=$PATH:${shellQuote([...new Set(folders)].join(':'))}
IFS=:
nodes= scripts=
for each in ${anyVersion(node)}; do nodes=$each:$nodes; done
for each in ${anyVersion(script)}; do scripts=$each:$scripts; done
set -f
for folder in $folders; do
  case $folder in /*) nodes=$nodes:$folder/node scripts=$scripts:$folder/selfsame ;; esac
done
for script in ${shellQuote(script)} $scripts; do
  [ -f "$script" ] || continue
  for node in ${shellQuote(node)} $nodes; do
    # This fails on a Node that is too old or has lost a library, and for a selfsame that is half installed.
    [ -x "$node" ] && "$node" "$script" --version < /dev/null > /dev/null 2>&1 || continue
    # A version manager keeps the engine beside Node, so this Node's folder takes the place of one that is gone.
    mended=
    for folder in $PATH; do
      [ -d "$folder" ] || case $folder in *node*/bin | *nvm*/bin | *fnm*/bin) folder=\${node%/*} ;; esac
      mended=$mended:$folder
    done
    PATH=\${mended#:}
    exec "$node" "$script" "$@"
  done
done
echo 'selfsame, or a Node that runs it, is no longer installed. Install it again, and run \`selfsame doctor\`.' >&2
exit 127
`;
}

/** The program and first argument that start selfsame for this home, whatever has been upgraded since. */
export function lastingCommand(home: Home): [string, string] {
  return ['/bin/sh', home.state(STARTER_FILE)];
}

/** Writes the script, so that the home's service and clients run the current Node and selfsame. */
export function writeStarter(home: Home): void {
  writeWhole(home.state(STARTER_FILE), starterText(home.runtime), { mode: 0o700, durable: true });
}

/** The Node and the selfsame that the home's script tries first. */
export function startedFirst(home: Home): string[] | undefined {
  const text = readBytes(home.findInState(STARTER_FILE) ?? '')?.toString() ?? '';
  return parseJson(/^# (\[.*)$/m.exec(text)?.[1] ?? '') as string[] | undefined;
}

/**
 * Rewrites the script if the Node or the selfsame that it tries first is gone, since the current ones may be where it
 * would not look.
 */
export function mendStarter(home: Home): void {
  const isWhole = (command: readonly string[] | undefined) => command?.every((path) => existsSync(path));
  if (!isWhole(startedFirst(home)) && isWhole(selfCommand)) writeStarter(home);
}
