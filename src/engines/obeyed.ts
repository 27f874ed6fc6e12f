import { inHome, type ObeyedPaths, usedBy } from '../kernel/gate/obeyed.ts';
import type { Home } from '../kernel/home/home.ts';

/** The skills, programs and scripts in the home that the settings hand to an engine, which a wake must not change. */
export function obeyedByEngines(home: Home): ObeyedPaths[] {
  const { settings } = home;
  const skills = settings['tools.skills'].flatMap((folder) => [folder, `${folder}/SKILL.md`]);
  return [
    ['tools.skills', skills.flatMap((path) => inHome(home, path))],
    ['engine.command', usedBy(home, settings['engine.command'])],
    ...[...settings.engines].map(([name, { command }]): ObeyedPaths => [`engines.${name}`, usedBy(home, command)]),
    ...[...settings['tools.mcp']].map(
      ([name, { command, args, env }]): ObeyedPaths => [
        `tools.mcp.${name}`,
        usedBy(home, [...command, ...args, ...Object.values(env)]),
      ],
    ),
  ];
}
