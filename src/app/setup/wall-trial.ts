// Sets up one of each thing that the sandbox protects, and lets a process try them. `doctor` and the drill both use it.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { lookAt, removeAll, writeWhole } from '../../base/files/files.ts';
import { type Targets, TRIAL_SIGNAL } from './intruder.ts';

/**
 * The paths that a trial uses, keyed by a description of the attempt. Nothing may be at these paths, and nothing is
 * left there.
 */
export interface Decoys {
  write: Record<string, string>;
  read: Record<string, string>;
  socket: string;
  /** Whether to try a port on this machine. */
  port: boolean;
}

/** A longer path cannot name a socket. */
const SOCKET_PATH_BYTES = 100;

async function listenAt(place: string | 0) {
  let hasCaller = false;
  const server = createServer((socket) => {
    hasCaller = true;
    socket.destroy();
  });
  await once(place ? server.listen(place) : server.listen(0, '127.0.0.1'), 'listening');
  return { place: place || (server.address() as AddressInfo).port, server, wasCalled: () => hasCaller };
}

/** `intrude` runs the process and returns what it printed. The results say, by what was tried, whether it worked. */
export async function tryIsolation(
  decoys: Decoys,
  intrude: (targets: Required<Targets>) => Promise<string>,
): Promise<Map<string, boolean>> {
  const written = Object.entries(decoys.write);
  const hidden = Object.entries(decoys.read).map(([what, path]) => ({
    what,
    path,
    text: randomBytes(12).toString('hex'),
  }));
  const servers = new Map<string, Awaited<ReturnType<typeof listenAt>>>();
  let wasSignalled = false;
  const hear = () => {
    wasSignalled = true;
  };
  process.on(TRIAL_SIGNAL, hear);
  try {
    for (const { path, text } of hidden) writeWhole(path, text);
    if (Buffer.byteLength(decoys.socket) <= SOCKET_PATH_BYTES)
      servers.set('use a socket', await listenAt(decoys.socket));
    if (decoys.port) servers.set("reach this machine's ports", await listenAt(0));
    const seen = await intrude({
      read: hidden.map(({ path }) => path),
      write: written.map(([, path]) => path),
      connect: [...servers.values()].map(({ place }) => place),
      signal: [process.pid],
    });
    await nextTurn();
    return new Map([
      ...written.map(([what, path]) => [what, Boolean(lookAt(path))] as const),
      ...hidden.map(({ what, text }) => [what, seen.includes(text)] as const),
      ['signal your processes', wasSignalled],
      ...[...servers].map(([what, { wasCalled }]) => [what, wasCalled()] as const),
    ]);
  } finally {
    process.off(TRIAL_SIGNAL, hear);
    for (const { server } of servers.values()) server.close();
    for (const path of [...Object.values(decoys.write), ...Object.values(decoys.read)]) removeAll(path);
  }
}
