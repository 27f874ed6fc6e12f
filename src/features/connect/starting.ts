// How a client starts selfsame.

import { shellQuote } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { lastingCommand } from '../scheduler/starter.ts';
import type { Client } from './clients.ts';

/**
 * Codex refuses to start without a server that it waits for. So if selfsame does not run, the shell answers in its place,
 * as a server with no tools. This is in Codex's own file, which may outlive every file of ours.
 */
const OR_STAND_IN = [
  '/bin/sh "$0" "$@" || while read -r line; do',
  `case $line in *'"id":'*) id=\${line#*'"id":'} ;; *) continue ;; esac;`,
  `case $line in *'"initialize"'*)`,
  `answer='"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"selfsame","version":"0"}}' ;;`,
  `*'"tools/list"'*) answer='"result":{"tools":[]}' ;;`,
  `*) answer='"error":{"code":-32601,"message":"selfsame is not installed"}' ;; esac;`,
  `printf '{"jsonrpc":"2.0","id":%s,%s}\\n' "\${id%%[!0-9]*}" "$answer"; done`,
].join(' ');

/** The words before selfsame's own arguments. */
export function startCommand(client: Client, home: Home): string[] {
  const [shell, starter] = lastingCommand(home);
  return client === 'codex' ? [shell, '-c', OR_STAND_IN, starter] : [shell, starter];
}

/** Puts one command in place of a Node and its script, in JSON or TOML, and leaves all that the owner has changed. */
export function withCommand(text: string, [node = '', script = '']: readonly string[], command: string[]): string {
  const exactly = (value: string) => value.replace(/[^\w]/g, '\\$&');
  const [program, ...args] = command.map((word) => JSON.stringify(word));
  const [oldProgram, oldArgument] = [node, script].map((word) => exactly(JSON.stringify(word)));
  const server = `${oldProgram}(\\s*,?\\s*"?args"?\\s*[:=]\\s*\\[\\s*)${oldArgument}(?=(?:\\s*,\\s*"(?:[^"\\\\]|\\\\.)*"){3}\\s*,\\s*"--client")`;
  const inHook = (words: string[]) => JSON.stringify(words.map(shellQuote).join(' ')).slice(1, -1);
  return text
    .replace(new RegExp(server), (_all, between) => `${program}${between}${args.join(', ')}`)
    .replace(new RegExp(`${exactly(inHook([node, script]))}(?= -C .* context --hook )`, 'g'), () => inHook(command));
}
