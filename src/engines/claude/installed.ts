import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readJson } from '../../base/files/files.ts';
import type { Runtime } from '../../kernel/home/home.ts';
import { isMapping } from '../../kernel/settings/record-types.ts';
import type { InstalledTool } from '../shared/declaration.ts';
import { OWN_SERVER, withFullPaths } from '../shared/owner-tools.ts';
import { configFolder, stateFile } from './store.ts';

function serversIn(scope: unknown, folder?: string): [string, unknown][] {
  const servers = isMapping(scope) && isMapping(scope.mcpServers) ? Object.entries(scope.mcpServers) : [];
  return servers.map(([name, server]) => {
    if (!folder || !isMapping(server)) return [name, server];
    const [command, ...args] = withFullPaths([server.command, server.args ?? []].flat(), folder);
    return [name, { ...server, command, args }];
  });
}

/** The MCP servers and skills that the owner has given Claude Code. Of two with one name, the user-wide one counts. */
export function installedTools(runtime: Runtime): InstalledTool[] {
  const file = readJson<unknown>(stateFile({ runtime }));
  const projects = isMapping(file) && isMapping(file.projects) ? Object.entries(file.projects) : [];
  const servers = [...serversIn(file), ...projects.flatMap(([folder, scope]) => serversIn(scope, folder))].flatMap(
    ([given, server]): InstalledTool[] => {
      const name = given
        .replace(/[^\w-]+/g, '-')
        .replace(/^[_-]+/, '')
        .slice(0, 40);
      return name && name !== OWN_SERVER && isMapping(server) ? [{ name, kind: 'server', server }] : [];
    },
  );
  const root = join(configFolder({ runtime }), 'skills');
  const skills = listFolder(root)
    .filter((name) => existsSync(join(root, name, 'SKILL.md')))
    .map((name): InstalledTool => ({ name, kind: 'skill', folder: join(root, name) }));
  return [...servers, ...skills].filter(
    ({ name }, index, all) => all.findIndex((each) => each.name === name) === index,
  );
}
