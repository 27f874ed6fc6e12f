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
