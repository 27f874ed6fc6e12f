import { existsSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { isInside, lookAt } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { expandTilde, stateRoot, userHome } from '../home/state-folder.ts';
import { credentialPlaces } from './credentials.ts';

export interface Place {
  path: string;
  access: 'read' | 'write' | 'hide' | 'link';
  /** What appears at `path`, if it is not the real thing, or a link's target. Only bubblewrap can do this. */
  from?: string;
}

/** What a sandboxed process can reach. The deepest place that holds a path decides; any other path is read-only. */
export interface Policy {
  /** Outermost first. */
  places: Place[];
  /** The names that hold credentials, or may come to. */
  credentials: string[];
  /** Its private temporary folder. */
  temporary: string;
  /** Paths that its command or environment names, which must stay visible where a whole folder is replaced. */
  needed: string[];
  /** The only local sockets that it may use, or folders of them. */
  sockets: string[];
  /** `proxy` is the only way out: a socket's path under bubblewrap, a loopback port under Seatbelt. */
  network: 'open' | 'none' | { proxy: string; loopback: string[] };
}

/** Paths from the settings, which may begin with `~/`. */
export interface Grant {
  read: string[];
  write: string[];
}

/** Those that exist, with their links resolved. */
export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path)))];
}

export function places(access: Place['access'], paths: string[]): Place[] {
  return realPaths(paths).map((path) => ({ path, access }));
}

/** Of two for one path the later wins. */
export function inDepthOrder(all: Place[]): Place[] {
  const byPath = new Map(all.map((place) => [place.path, place]));
  return [...byPath.values()].sort((one, other) => one.path.length - other.path.length);
}

export function placeOf(path: string, ordered: Place[]): Place | undefined {
  return ordered.findLast((place) => isInside(path, place.path));
}

/** Every home's state, wherever this user's shells and services may keep it. */
function stateRoots({ runtime }: Home): string[] {
  return realPaths([stateRoot(runtime), join(userHome(runtime), '.local/state/selfsame')]);
}

/** Whether the way to a path, which must exist, passes a link that lies in one of these folders. */
function passesLinkIn(path: string, folders: string[]): boolean {
  if (dirname(path) === path) return false;
  if (passesLinkIn(dirname(path), folders)) return true;
  if (!lookAt(path)?.isSymbolicLink()) return false;
  const parent = realpathSync.native(dirname(path));
  const target = readlinkSync(path);
  return (
    folders.some((folder) => isInside(parent, folder)) ||
    passesLinkIn(isAbsolute(target) ? target : `${parent}/${target}`, folders)
  );
}

/** No setting opens the home or the runtime's state, and none follows a link that a wake could have made. */
export function grantedPaths(home: Home, paths: string[]): string[] {
  if (paths.length === 0) return [];
  const expand = (some: string[]) => some.map((path) => expandTilde(home.runtime, path).replace(/(?<=.)\/+$/, ''));
  const guarded = [home.root, ...stateRoots(home)];
  const writable = [...guarded, ...realPaths(expand(home.settings['sandbox.write']))];
  return realPaths(expand(paths).filter((path) => existsSync(path) && !passesLinkIn(path, writable))).filter(
    (path) => !guarded.some((folder) => isInside(path, folder)),
  );
}

/** `own` are the runtime's choice, and may lie inside its hidden state. */
export function decidePlaces(
  home: Home,
  grant: Grant,
  own: Place[],
): Pick<Policy, 'places' | 'sockets' | 'credentials'> {
  const hide = home.settings['sandbox.hide'].map((path) => expandTilde(home.runtime, path));
  const credentials = [...credentialPlaces(home.runtime), ...hide];
  // A history that is a link to /dev/null must not take that device with it.
  const hidden = (paths: string[]) =>
    places('hide', paths).filter(({ path }) => lookAt(path)?.isFile() || lookAt(path)?.isDirectory());
  const [read, write] = [grantedPaths(home, grant.read), grantedPaths(home, grant.write)];
  return {
    places: inDepthOrder([
      ...hidden(credentials),
      ...places('read', read),
      ...places('write', write),
      ...places('read', [home.root]),
      ...places('hide', [...stateRoots(home), home.repository.local]),
      ...own,
    ]),
    credentials,
    sockets: write.filter((path) => lookAt(path)?.isSocket()),
  };
}

export interface Target {
  host: string;
  port: number;
}

/** `*.example.com` is any host under that one. Without a port, every port is allowed. */
export function isAllowed(allowed: string[], { host, port }: Target): boolean {
  return allowed.some((entry) => {
    const [pattern = '', onlyPort] = entry.split(':');
    const matches = pattern.startsWith('*.') ? host.endsWith(pattern.slice(1)) : host === pattern;
    return matches && (onlyPort === undefined || Number(onlyPort) === port);
  });
}
