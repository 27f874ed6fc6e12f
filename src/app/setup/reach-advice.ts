// What `doctor` tells the owner to open, when a program fails inside the sandbox.
import { readFileSync } from 'node:fs';
import { lookAt } from '../../base/files/files.ts';
import { KB } from '../../base/text/quantity.ts';
import { shellQuote } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { expandTilde } from '../../kernel/home/state-folder.ts';
import type { Launcher } from '../../kernel/sandbox/launcher.ts';
import { realPaths } from '../../kernel/sandbox/places.ts';

/** A larger program is no wrapper script. */
const SCRIPT_BYTES = 64 * KB;
const PATHS_NAMED = 3;

function pathsIn({ runtime }: Home, text: string): string[] {
  const written = text.replace(/\$(HOME\b|\{HOME\})"?/g, '~').replaceAll('file://', ' ');
  const quoted = written.match(/(?<=['"`])~?\/[^'"`\n]+(?=['"`])/g) ?? [];
  const bare = written.match(/(?<![\w./-])~?\/[^\s'"`:;,()]+/g) ?? [];
  return [...quoted, ...bare].map((path) => expandTilde(runtime, path.replace(/\.$/, '')));
}

function textOfScripts(programs: string[]): string {
  const scripts = realPaths(programs).filter(
    (path) => lookAt(path)?.isFile() && (lookAt(path)?.size ?? 0) < SCRIPT_BYTES,
  );
  return scripts
    .map((path) => readFileSync(path, 'utf8'))
    .filter((text) => text.startsWith('#!'))
    .join('\n');
}

function addTo(home: Home, setting: 'sandbox.read' | 'sandbox.network', entries: string[]): string {
  const list = JSON.stringify([...[home.settings[setting]].flat(), ...entries]);
  return `\`selfsame config set ${setting} ${shellQuote(list)}\``;
}

/**
 * The setting that would most likely let the latest program do what it could not. `programs` may be scripts that name
 * what they need.
 */
export function reachAdvice(launcher: Launcher, output: string, programs: string[] = []): string {
  const { home, sandbox } = launcher.surroundings;
  if (!sandbox) return 'Run it by hand to see why.';
  const hosts = [...launcher.refusedHosts];
  if (hosts.length > 0) return `It needs ${hosts.join(' and ')}: ${addTo(home, 'sandbox.network', hosts)}`;
  if (/read-only file system|EROFS/i.test(output))
    return 'Make the folder that it writes, if it is not there, and add it to sandbox.write.';
  const hiddenIn = (text: string) => [...new Set(pathsIn(home, text))].filter((path) => launcher.hid(path));
  const named = hiddenIn(output);
  const needed = (named.length > 0 ? named : hiddenIn(textOfScripts(programs))).slice(0, PATHS_NAMED);
  if (needed.length > 0)
    return `It needs ${needed.join(' and ')}, which the sandbox hides: ${addTo(home, 'sandbox.read', needed)}`;
  return 'If it works by hand, it needs something that the sandbox hides: add that file or folder to sandbox.read.';
}
