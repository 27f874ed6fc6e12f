// A policy as a profile for macOS. Of the rules for one operation the last that matches decides, and a rule that names
// an operation outranks every rule for its family, such as `file-read*`.
import { dirname } from 'node:path';
import { lookAt } from '../../base/files/files.ts';
import { isLoopback } from './addresses.ts';
import { inDepthOrder, isHidden, isInAny, type Place, placeOf } from './places.ts';
import type { Policy } from './policy.ts';
import { DEVICE_RULES, filters, preferenceRules, rule, SYSTEM_RULES, services } from './seatbelt-system.ts';

/** The same files as in /Users and the like, by another name. */
const DATA_VOLUME: Place = { path: '/System/Volumes/Data', access: 'hide' };

function foldersAbove(path: string): string[] {
  return path === '/' ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

const pathsOf = (places: Place[]) => places.map(({ path }) => path);
const literals = (paths: string[]) => filters('literal', [...new Set(paths)]);

/** A rule can name what does not exist yet, so a credential that the owner saves during a wake is hidden too. */
function allPlaces({ places, credentials, temporary }: Policy): Place[] {
  const future = credentials
    .filter((path) => !lookAt(path) && !isHidden(path, places))
    .map((path): Place => ({ path, access: 'hide' }));
  const real = places.filter(({ access }) => access !== 'link');
  return inDepthOrder([DATA_VOLUME, ...future, ...real, { path: temporary, access: 'write' }]);
}

function placeRules({ path, access }: Place): string[] {
  const inside = filters('subpath', [path]);
  if (access === 'read') return [...rule('allow', 'file-read*', inside), ...rule('deny', 'file-write*', inside)];
  return rule(access === 'write' ? 'allow' : 'deny', 'file-read* file-write*', inside);
}

function fileRules(policy: Policy): string[] {
  const ordered = allPlaces(policy);
  const links = pathsOf(policy.places.filter(({ access }) => access === 'link'));
  const shown = pathsOf(ordered.filter(({ access }) => access !== 'hide'));
  const workedIn = pathsOf(ordered.filter(({ path, access }) => access === 'write' && lookAt(path)?.isDirectory()));
  const onTheWay = [...links, ...[...links, ...shown].flatMap(foldersAbove)];
  const listed = workedIn.flatMap(foldersAbove).filter((path) => !isInAny(path, policy.credentials));
  const fixed = pathsOf(ordered).flatMap((path) => [path, ...foldersAbove(path)]);
  const closed = (paths: string[]) => literals(paths.filter((path) => isHidden(path, ordered)));
  return [
    '(allow file-read*)',
    ...ordered.flatMap(placeRules),
    // To resolve a path, a program looks at each folder and link on the way.
    ...rule('allow', 'file-read-metadata', closed([DATA_VOLUME.path, ...onTheWay])),
    // Bun, which several agent CLIs are built on, also lists each folder above the one that it runs in.
    ...rule('allow', 'file-read-data', closed(listed)),
    // Rules go by name. Moving a place, or a folder above it, would uncover it or free its name for a link.
    ...rule('deny', 'file-write-unlink', literals(fixed.filter((path) => placeOf(path, ordered)?.access === 'write'))),
    ...DEVICE_RULES,
  ];
}

/** Seatbelt has no network of its own to give, so a wake's own server can use only the ports that the owner has listed. */
function networkRules({ network, sockets, temporary }: Policy): string[] {
  const at = (side: string, paths: string[]) =>
    filters('subpath', paths).map((each) => `(${side} unix-socket ${each})`);
  const local = [
    ...rule('allow', 'network-bind network-inbound', at('local', [temporary])),
    ...rule('allow', 'network-outbound', at('remote', [temporary, ...sockets])),
  ];
  if (network === 'none') return local;
  const reach = (addresses: string[]) => rule('allow', 'network-outbound', filters('remote ip', addresses));
  // Not `localhost`, which does not match the loopback of a socket that is open to both IPv4 and IPv6.
  const serve = (ports: (string | number)[]) =>
    rule(
      'allow',
      'network-bind network-inbound',
      ports.map((port) => `(local ip "*:${port}")`),
    );
  // Programs such as gh, and some agent CLIs, have the system check a certificate.
  const always = [...local, ...services('trustd.agent SecurityServer')];
  if (network === 'unrestricted')
    return [
      ...always,
      ...reach(['*:*']),
      ...serve(['*']),
      ...rule('allow', 'network-outbound', literals(['/private/var/run/mDNSResponder'])),
      ...services('SystemConfiguration.DNSConfiguration networkd ocspd'),
    ];
  const listed = network.direct.filter(({ host }) => isLoopback(host)).map(({ port }) => port || '*');
  return [...always, ...reach([network.proxy, ...listed].map((port) => `localhost:${port}`)), ...serve(listed)];
}

/** The words to put before a command on macOS. */
export function seatbeltPrefix(policy: Policy): string[] {
  const rules = [
    ...SYSTEM_RULES,
    ...preferenceRules(policy.preferenceDomains ?? []),
    ...fileRules(policy),
    ...networkRules(policy),
  ];
  return ['/usr/bin/sandbox-exec', '-p', ['(version 1)', '(deny default)', ...rules].join('\n'), '--'];
}
