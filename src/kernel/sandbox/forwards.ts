// Under bubblewrap a sandbox has a network of its own. This chooses where the owner's listed services appear in it.
import { readFileSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { readBytes } from '../../base/files/files.ts';
import { isLoopback, type Target } from './addresses.ts';
import { type Place, realPaths } from './places.ts';

/** The relay listens at `address`, on the target's port. */
export interface Forward {
  target: Target;
  address: string;
}

/** A program without privileges cannot listen below this. */
export const LOWEST_PORT = 1024;

function listeningPorts(): number[] {
  const table = ['tcp', 'tcp6'].map((name) => readBytes(`/proc/net/${name}`)?.toString() ?? '').join('');
  const ports = [...table.matchAll(/^ *\d+: \w+:(\w{4}) \S+ 0A /gm)].map(([, port = '']) => Number.parseInt(port, 16));
  return [...new Set(ports)];
}

/** A service on this machine keeps its address. A name gets a loopback address of its own, and any other address none. */
export function forwardsOf(direct: Target[]): Forward[] {
  const names = [...new Set(direct.map(({ host }) => host).filter((host) => !isIP(host) && !isLoopback(host)))];
  const addressesOf = (host: string) => {
    if (host === 'localhost') return ['127.0.0.1', '::1'];
    const index = names.indexOf(host);
    return index >= 0 ? [`127.77.${index >> 7}.${(index & 127) + 1}`] : [host].filter(isLoopback);
  };
  return direct
    .flatMap(({ host, port }) => (port === 0 ? listeningPorts() : [port]).map((each) => ({ host, port: each })))
    .filter(({ port }) => port >= LOWEST_PORT)
    .flatMap((target) => addressesOf(target.host).map((address) => ({ target, address })));
}

/** Writes an /etc/hosts into `folder` that gives those names their addresses, if there are any. */
export function hostsFile(forwards: Forward[], folder: string): Place[] {
  const lines = forwards
    .filter(({ target }) => !isLoopback(target.host))
    .map(({ address, target }) => `${address} ${target.host}\n`);
  const [path] = realPaths(lines.length > 0 ? ['/etc/hosts'] : []);
  if (!path) return [];
  const from = join(folder, 'hosts');
  writeFileSync(from, [...new Set(lines), readFileSync(path, 'utf8')].join(''));
  return [{ path, access: 'read', from }];
}
