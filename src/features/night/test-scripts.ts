import { lookAt } from '../../base/files/files.ts';
import { codeOf, inHome, type ObeyedPaths } from '../../kernel/gate/obeyed.ts';
import type { Home } from '../../kernel/home/home.ts';

/** The night may well test the agent's own tools and works, which stay the agent's. */
function testScripts(home: Home, command: string): string[] {
  return codeOf(command.split(/[\s;&|'"]+/).filter((word) => word.length < 255))
    .flatMap((word) => inHome(home, word))
    .filter((path) => lookAt(home.path(path)) && !/^(bin|creations)\//.test(path));
}

/** The scripts in the home that `night.tests` runs, which a wake must not change. */
export function obeyedByTests(home: Home): ObeyedPaths[] {
  return home.settings['night.tests'].map((command) => ['night.tests', testScripts(home, command)]);
}
