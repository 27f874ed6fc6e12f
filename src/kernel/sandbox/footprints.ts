import { ExtensionPoint } from '../home/extension-point.ts';
import type { Home } from '../home/home.ts';

/**
 * What the sandbox has to know about one kind of engine: where its programs keep logins and settings, and which servers
 * they talk to. The sandbox applies every footprint to every program, whichever engine a home uses, since the owner may
 * be logged in to all of them. A feature that keeps keys outside the state folder has a footprint too.
 */
export interface Footprint {
  /** Files and folders that hold credentials, relative to the user's folder. */
  credentialsInHome?: string[];
  /** The same, relative to `~/.config` and `XDG_CONFIG_HOME`. */
  credentialsInConfig?: string[];
  /** The same, relative to `~/.local/share` and `XDG_DATA_HOME`. */
  credentialsInData?: string[];
  /** Variables that move one of those places. Where such a variable points is hidden too. */
  folderVariables?: string[];
  /** Variables that name a folder of selfsame's own keys. The folder is hidden, and no program is given the variable. */
  keyFolderVariables?: string[];
  /** What the engine would load from the config folder that wakes keep. These stay hidden, so that no wake configures the next. */
  configFolders?: string[];
  /** The macOS preferences that the engine must be able to read. */
  preferenceDomains?: string[];
  /** Each matches the whole name of a host that serves its models. What comes from one does not count as outside text. */
  modelServers?: RegExp[];
  /** Each matches the names of variables that point it at a server. A program that gets one may reach that server. */
  serverVariables?: RegExp[];
}

export const FOOTPRINTS = new ExtensionPoint<Footprint>('telling the sandbox of its engines', { isFromAll: true });

/** One field of all footprints, joined. */
export function fromFootprints<Field extends keyof Footprint>(home: Home, field: Field) {
  return FOOTPRINTS.values(home).flatMap((footprint): Required<Footprint>[Field][number][] => footprint[field] ?? []);
}
