import { knownAgent } from '../engines/acp-agents.ts';
import type { Engine } from '../engines/engine.ts';
import type { Home } from '../home/home.ts';
import type { Feature } from './feature.ts';
import type { Site } from './launcher.ts';

/** What a wake can reach. Whatever runs code that a wake wrote, or stands in for a wake, reaches the same. */
export function wakeSite(home: Home, features: Feature[], desk?: string): Site {
  const { settings } = home;
  const reaches = features.flatMap((feature) => feature.reach?.(home) ?? []);
  return {
    cwd: desk,
    own: { write: [...(desk ? [desk] : []), ...reaches.flatMap(({ folders }) => folders)] },
    grant: {
      read: [...settings['sandbox.read'], ...reaches.flatMap(({ grant }) => grant.read)],
      write: [...settings['sandbox.write'], ...reaches.flatMap(({ grant }) => grant.write)],
    },
    network: settings['sandbox.network'],
    env: Object.assign({}, ...reaches.map(({ env }) => env)),
    lasting: true,
  };
}

/** The same, with nothing to write but its desk. A program that we do not know may keep its login in `sandbox.write`. */
export function bareSite(home: Home, features: Feature[], desk: string, { kind, command }: Engine): Site {
  const { own, grant = { read: [], write: [] }, ...site } = wakeSite(home, features);
  const isUnknown = kind === 'command' || (kind === 'acp' && !knownAgent(command));
  return {
    ...site,
    cwd: desk,
    own: { read: own.write, write: [desk] },
    grant: { read: grant.read, write: isUnknown ? home.settings['sandbox.write'] : [] },
    lasting: false,
  };
}
