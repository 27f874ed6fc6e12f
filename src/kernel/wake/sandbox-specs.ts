import { join } from 'node:path';
import { lookAt } from '../../base/files/files.ts';
import { knownAgent } from '../../engines/acp-agents.ts';
import type { Engine } from '../api/engine.ts';
import type { Feature } from '../api/feature.ts';
import type { Home } from '../home/home.ts';
import type { Vault } from '../home/vaults.ts';
import type { Site } from '../sandbox/launcher.ts';

/** What a wake can reach. Whatever runs code that a wake wrote, or stands in for a wake, reaches the same. */
export function wakeSite(home: Home, features: Feature[], desk?: string, mayWork = true): Site {
  const { settings } = home;
  const reaches = features.flatMap((feature) => feature.reach?.(home) ?? []);
  const writable = mayWork ? reaches : [];
  return {
    cwd: desk,
    own: {
      read: reaches.flatMap(({ folders }) => folders),
      write: [...(desk ? [desk] : []), ...writable.flatMap(({ folders }) => folders)],
    },
    grant: {
      read: [...settings['sandbox.read'], ...reaches.flatMap(({ grant }) => grant.read)],
      write: [...settings['sandbox.write'], ...writable.flatMap(({ grant }) => grant.write)],
    },
    network: settings['sandbox.network'],
    origins: reaches.flatMap(({ origins }) => origins),
    env: Object.assign({}, ...reaches.map(({ env }) => env)),
    lasting: true,
  };
}

/** The same, with nothing to write but its desk. A program that we do not know may keep its login in `sandbox.write`. */
export function bareSite(home: Home, features: Feature[], desk: string, { kind, command }: Engine): Site {
  const { grant = { read: [], write: [] }, ...site } = wakeSite(home, features, desk, false);
  const isUnknown = kind === 'command' || (kind === 'acp' && !knownAgent(command));
  return {
    ...site,
    grant: { read: grant.read, write: isUnknown ? grant.write : [] },
    lasting: false,
  };
}

/** It writes the vault and nothing else: no workspace, no cache that lasts, and none of `sandbox.write`. */
export function vaultSite({ settings }: Home, { root, record }: Vault): Site {
  return {
    cwd: root,
    own: { write: [root], read: [record, join(root, 'brief.md')].filter((path) => !lookAt(path)?.isSymbolicLink()) },
    hide: [join(record, '.git')],
    grant: { read: settings['sandbox.read'], write: [] },
    network: settings['sandbox.network'],
    env: { SELFSAME_VAULT: root, SELFSAME_KIND: 'work' },
  };
}
