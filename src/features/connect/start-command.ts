// The command by which a client starts selfsame.

import { shellQuote } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { lastingCommand } from '../scheduler/starter.ts';

/**
 * A shell script that starts selfsame or, if that fails, answers as an MCP server with no tools, because Codex refuses
 * to start without a required server. The script is inline in Codex's settings, which may outlive every file of
 * selfsame's.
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
export function startCommand(client: string, home: Home): string[] {
  const [shell, starter] = lastingCommand(home);
  return client === 'codex' ? [shell, '-c', OR_STAND_IN, starter] : [shell, starter];
}

/**
 * Replaces a Node executable and its script with `command`, in JSON or TOML text, and keeps the owner's other changes.
 */
export function withCommand(text: string, [node = '', script = '']: readonly string[], command: string[]): string {
  const exactly = (value: string) => value.replace(/[^\w]/g, '\\$&');
  const [program, ...args] = command.map((word) => JSON.stringify(word));
  const oldProgram = exactly(JSON.stringify(node));
  const oldArgument = exactly(JSON.stringify(script));
  const server = `${oldProgram}(\\s*,?\\s*"?args"?\\s*[:=]\\s*\\[\\s*)${oldArgument}(?=(?:\\s*,\\s*"(?:[^"\\\\]|\\\\.)*"){3}\\s*,\\s*"--client")`;
  const inHook = (words: string[]) => JSON.stringify(words.map(shellQuote).join(' ')).slice(1, -1);
  return text
    .replace(new RegExp(server), (_all, between) => `${program}${between}${args.join(', ')}`)
    .replace(new RegExp(`${exactly(inHook([node, script]))}(?= -C .* context --hook )`, 'g'), () => inHook(command));
}
