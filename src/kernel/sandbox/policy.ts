import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lookAt } from '../../base/files/files.ts';
import type { Home } from '../home/home.ts';
import { expandTilde, stateRoot, userHome } from '../home/state-folder.ts';
import type { Target } from './addresses.ts';
import { credentialPlaces } from './credentials.ts';
import { hiddenFolders } from './hidden-folders.ts';
import { inDepthOrder, isInAny, linksOnTheWay, type Place, places, realPaths, withoutRedundant } from './places.ts';
import { type Tools, toolPlaces } from './tool-files.ts';

/** A network on which programs reach only the runtime's proxy, and the targets that the owner has listed. */
export interface ProxiedNetwork {
  /** A socket's path under bubblewrap, and a loopback port under Seatbelt. */
  proxy: string;
  /** Listed targets that a program can also reach without the proxy, as a database's client must. A port of 0 is any. */
  direct: Target[];
}

/**
 * Exactly what one sandboxed process can reach, in terms that bubblewrap and Seatbelt can both enforce. A `Launcher`
 * decides it from a `SandboxSpec` and a `Program`. The deepest place that holds a path decides; any other path is read-only.
 */
export interface Policy {
  /** Outermost first. */
  places: Place[];
  /** The paths that hold credentials, or would if they existed. */
  credentials: string[];
  /** The process's private temporary folder. */
  temporary: string;
  /** The only local sockets that it may use, or folders of them. */
  sockets: string[];
  network: 'unrestricted' | 'none' | ProxiedNetwork;
  /** The applications whose macOS preferences it may read. */
  preferenceDomains?: string[];
}

/** Paths to open for reading and for writing. Those from the settings may begin with `~/`. */
export interface Grant {
  read: string[];
  write: string[];
}

/** Every home's state, wherever this user's shells and services may keep it. */
function stateRoots({ runtime }: Home): string[] {
  return realPaths([stateRoot(runtime), join(userHome(runtime), '.local/state/selfsame')]);
}

function expanded({ runtime }: Home, paths: string[]): string[] {
  return paths.map((path) => expandTilde(runtime, path).replace(/(?<=.)\/+$/, ''));
}

/** The folders that a wake can write, and in which it may therefore have made a link. */
export function writableFolders(home: Home): string[] {
  return [home.root, ...stateRoots(home), ...realPaths(expanded(home, home.settings['sandbox.write']))];
}

/**
 * The real paths that a grant opens. No setting opens the home or the runtime's state, and none follows a link that a
 * wake could have made.
 */
export function grantedPaths(home: Home, paths: string[]): string[] {
  if (paths.length === 0) return [];
  const writable = writableFolders(home);
  const isSound = (path: string) =>
    existsSync(path) && !linksOnTheWay(path).some((link) => isInAny(link.path, writable));
  const guarded = [home.root, ...stateRoots(home)];
  return realPaths(expanded(home, paths).filter(isSound)).filter((path) => !isInAny(path, guarded));
}

/** The `grantedPaths` as places, with the links by which they were named. */
export function grantedPlaces(home: Home, access: 'read' | 'write', paths: string[]): Place[] {
  return expanded(home, paths).flatMap((path) =>
    grantedPaths(home, [path]).flatMap((real) => [...linksOnTheWay(path), { path: real, access }]),
  );
}

/**
 * Shows the system, and of everything else only what is named here. `own` are the runtime's places, which may lie in
 * its hidden state.
 */
export function decidePlaces(
  home: Home,
  grant: Grant,
  own: Place[],
  tools: Tools,
): Pick<Policy, 'places' | 'sockets' | 'credentials'> {
  const { runtime } = home;
  const ownersChoice = expanded(home, home.settings['sandbox.hide']);
  const credentials = [...credentialPlaces(home), ...ownersChoice];
  // A history that is a link to /dev/null must not take that device with it.
  const kept = realPaths(credentials).filter((path) => lookAt(path)?.isFile() || lookAt(path)?.isDirectory());
  const hide = (paths: string[]) => paths.map((path): Place => ({ path, access: 'hide' }));
  const hidden = hiddenFolders(runtime);
  const granted = [...grantedPlaces(home, 'read', grant.read), ...grantedPlaces(home, 'write', grant.write)];
  const opened = granted.filter(({ access }) => access !== 'link').map(({ path }) => path);
  const closed = [home.root, ...stateRoots(home), ...realPaths(ownersChoice)];
  // What the owner has opened is shown as they said, and a tool in it changes nothing.
  const forTools = toolPlaces(runtime, tools, {
    hidden,
    credentials: kept,
    closed,
    writable: writableFolders(home),
  }).filter(({ path, access }) => access === 'link' || !isInAny(path, opened));
  const all = inDepthOrder([
    ...hide(hidden),
    ...forTools,
    ...hide(kept),
    ...granted,
    ...places('read', [home.root]),
    // The state's own path may pass a link, as when the user's folder is one.
    ...[home.state(), userHome(runtime)].filter(existsSync).flatMap(linksOnTheWay),
    ...places('hide', [...stateRoots(home), home.repository.local]),
    ...own,
  ]);
  return {
    places: withoutRedundant(all),
    credentials,
    sockets: granted
      .filter(({ path, access }) => access === 'write' && lookAt(path)?.isSocket())
      .map(({ path }) => path),
  };
}
