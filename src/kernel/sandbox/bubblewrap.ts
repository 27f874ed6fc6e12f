import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findProgram, isInside, lookAt, writeWhole } from '../../base/files/files.ts';
import { packageRoot } from '../../base/system/package.ts';
import type { Home } from '../home/home.ts';
import { formatTarget } from './addresses.ts';
import { type Forward, forwardsOf, hostsFile } from './forwards.ts';
import { inDepthOrder, type Place, placeOf, places, realPaths } from './places.ts';
import type { Policy } from './policy.ts';
import { rebuiltAround } from './rebuild.ts';

/** Without `--cap-drop`, root could remount the home. The PID namespace takes every child down with the engine. */
const ISOLATION = ['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
const SYSTEM = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];

/** The Landlock versions from which the kernel refuses connections to abstract sockets, and to named ones. */
export const LANDLOCK = { abstract: 6, named: 9 };
const LANDLOCK_SCRIPT = join(packageRoot, 'bin', 'landlock.pl');

/** Where the proxy appears, inside a network namespace that has nothing else. */
export const RELAY_PORT = 31_280;
export const RELAY = [process.execPath, join(packageRoot, 'dist', 'relay.mjs')];

export function findBubblewrap(home: Home): string | undefined {
  return findProgram('bwrap', home.runtime.env.PATH);
}

function findPerl(home: Home): string | undefined {
  return findProgram('perl', `${home.runtime.env.PATH}:/usr/bin`);
}

/** Arguments that start an empty sandbox, which prints the version of Landlock if there is one. */
export function trialArguments(home: Home): string[] {
  const command = ['/bin/sh', '-c', '"$@" 2> /dev/null || :', 'sh', findPerl(home) ?? ':', LANDLOCK_SCRIPT];
  return [...SYSTEM, ...ISOLATION, ...command];
}

/**
 * The sandbox has temporary folders of its own. What it is shown of the real ones is put in a read-only folder there,
 * so that nothing can be planted beside it.
 */
function temporaryFolders({ temporary, places: shown }: Policy): Place[] {
  const replaced = realPaths(['/tmp', '/var/tmp']);
  const topFolders = shown.flatMap(({ path }): Place[] => {
    const root = replaced.find((folder) => path.startsWith(`${folder}/`));
    const top = root && join(root, path.slice(root.length + 1).split('/')[0] ?? '');
    return top && !shown.some((place) => place.path === top) ? [{ path: top, access: 'hide' }] : [];
  });
  return [...topFolders, ...replaced.map((path): Place => ({ path, access: 'write', from: temporary }))];
}

/**
 * Other programs' sockets that are open now and would be visible in the sandbox. Only Landlock can also stop those that
 * open later.
 */
function foreignSockets(policy: Policy, ordered: Place[]): Place[] {
  const table = existsSync('/proc/net/unix') ? readFileSync('/proc/net/unix', 'utf8') : '';
  const paths = [...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = '']) => path);
  return places('hide', [...new Set(paths)]).filter(({ path }) => {
    const around = placeOf(path, ordered);
    const isOutOfSight = around?.access === 'hide' || around?.from;
    return !isOutOfSight && !policy.sockets.some((own) => isInside(path, own)) && lookAt(path)?.isSocket();
  });
}

/** A mount point cannot be renamed, but a folder above one can, which would free the name for a forgery. */
function pinnedParents(ordered: Place[]): Place[] {
  return ordered.flatMap(({ path, access }) => {
    const around = placeOf(dirname(path), ordered);
    if (access === 'write' || around?.access !== 'write' || around.from) return [];
    const between: Place[] = [];
    for (let folder = dirname(path); folder !== around.path; folder = dirname(folder)) {
      between.push({ path: folder, access: 'write' });
    }
    return between;
  });
}

/** A file that is only shown may have gone since its folder was listed. */
const MOUNT_OPTIONS = { write: '--bind', read: '--ro-bind-try', hide: '--ro-bind', link: '--symlink' };

function mounts(home: Home, ordered: Place[]): string[] {
  // An empty file and not /dev/null, which a program that reads its settings could not open here.
  const empty = home.state('bin', 'empty');
  if (!existsSync(empty)) writeWhole(empty, '');
  const hiddenFolders = ordered.filter(({ access, path }) => access === 'hide' && lookAt(path)?.isDirectory());
  return [
    ...ordered.flatMap((place) => {
      const { path, access, from = path } = place;
      if (hiddenFolders.includes(place)) return ['--tmpfs', path];
      return [MOUNT_OPTIONS[access], access === 'hide' ? empty : from, path];
    }),
    ...hiddenFolders.flatMap(({ path }) => ['--remount-ro', path]),
  ];
}

/** A shell command that starts the relay, waits until it is ready, and then executes the program. */
function relay(proxy: string, forwards: Forward[]): string[] {
  const script =
    '{ set -f; unset NODE_OPTIONS NODE_USE_ENV_PROXY; "$1" "$2" serve "$3" $4 < /dev/null 4<&- & } | read -r _ || exit; shift 4; exec "$@"';
  const words = forwards.map(({ address, target }) => `${address}:${target.port}=${formatTarget(target)}`);
  return ['/bin/sh', '-c', script, 'sh', ...RELAY, proxy, [RELAY_PORT, ...words].join(' ')];
}

/** The words to put before a command. Bubblewrap writes the sandbox's first process id to descriptor 3. */
export function bubblewrapPrefix(home: Home, policy: Policy, landlock: number): string[] {
  const { network } = policy;
  const forwards = typeof network === 'object' ? forwardsOf(network.direct) : [];
  const names = typeof network === 'object' ? hostsFile(forwards, dirname(network.proxy)) : [];
  const given = inDepthOrder([...policy.places, ...temporaryFolders(policy), ...names]);
  const chosen = inDepthOrder([...given, ...rebuiltAround(policy.credentials, given)]);
  const masked = inDepthOrder([...chosen, ...(landlock < LANDLOCK.named ? foreignSockets(policy, chosen) : [])]);
  const perl = landlock >= LANDLOCK.abstract && findPerl(home);
  return [
    findBubblewrap(home) ?? 'bwrap',
    ...SYSTEM,
    ...mounts(home, inDepthOrder([...pinnedParents(masked), ...masked])),
    ...ISOLATION,
    ...(network === 'unrestricted' ? [] : ['--unshare-net']),
    ...(perl ? ['--setenv', 'PERL_BADLANG', '0'] : []),
    ...['--info-fd', '3', '--'],
    ...(perl ? [perl, LANDLOCK_SCRIPT, ...policy.sockets, '--'] : []),
    ...(typeof network === 'object' ? relay(network.proxy, forwards) : []),
  ];
}
