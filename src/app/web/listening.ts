// Which port a home is served on, and by which process.
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { readBytes, writeWhole } from '../../base/files/files.ts';
import { acquire } from '../../base/files/locks.ts';
import { SECOND } from '../../base/text/quantity.ts';
import { errorCode, Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { rotateToken } from './tokens.ts';

export const LOOPBACK = '127.0.0.1';
const PORT_FILE = 'web-port';
/** Below the ports that a system gives to outgoing connections, which could take one while the daemon is down. */
const AUTO = { first: 20_000, count: 10_000, tries: 20 };

/** Takes a connection from which nothing has been read. */
export type Accept = (socket: Socket) => void;

/** An open port that passes its connections to an `Accept`: a `Site` in this process, or the daemon's `Handover`. */
export interface Listener {
  port: number;
  /** The remembered port, if another program has taken it. */
  movedFrom?: number | undefined;
  close(): void;
}

export async function listenOn(port: number, accept: Accept): Promise<Listener> {
  const server = createServer({ pauseOnConnect: true }, accept);
  await once(server.listen(port, LOOPBACK), 'listening').catch((error) => {
    const isTaken = errorCode(error) === 'EADDRINUSE';
    throw new Refusal(
      `The dashboard cannot listen on port ${port}: ${isTaken ? 'another program has it' : errorCode(error)}.`,
      'Choose another with web.port or --port.',
      isTaken ? 'busy' : 'refused',
    );
  });
  // A connection that cannot be accepted, for want of descriptors, must not end the daemon.
  server.on('error', () => {});
  return { port: (server.address() as AddressInfo).port, close: () => void server.close() };
}

export function usualPort(home: Home): number | undefined {
  const path = home.findInState(PORT_FILE);
  return (path && Number(readBytes(path)?.toString())) || undefined;
}

async function listenAnywhere(home: Home, accept: Accept): Promise<Listener> {
  const remembered = usualPort(home);
  for (let tries = 0; ; tries++) {
    const port = (tries === 0 && remembered) || AUTO.first + Math.floor(Math.random() * AUTO.count);
    try {
      return { ...(await listenOn(port, accept)), movedFrom: port === remembered ? undefined : remembered };
    } catch (error) {
      if (tries >= AUTO.tries) throw error;
    }
  }
}

/** Listens on the home's own port. Returns undefined if another selfsame process serves this home there already. */
export async function listenAsUsual(home: Home, accept: Accept): Promise<Listener | undefined> {
  const setting = home.settings['web.port'];
  if (!home.findInState()) return listenOn(0, accept);
  const lock = await acquire(home.lockPath('web'), SECOND / 4);
  if (!lock) return undefined;
  let listener: Listener | undefined;
  const close = () => {
    listener?.close();
    lock.release();
  };
  try {
    listener = await (typeof setting === 'number' ? listenOn(setting, accept) : listenAnywhere(home, accept));
    // A bookmark would hand the token to whoever has the old port.
    if (listener.movedFrom) rotateToken(home, 'owner');
    if (listener.port !== usualPort(home)) writeWhole(home.state(PORT_FILE), `${listener.port}`);
    return { ...listener, close };
  } catch (error) {
    close();
    throw error;
  }
}

export function describeMove({ movedFrom }: Listener): string[] {
  return movedFrom ? [`Another program has port ${movedFrom}, so the dashboard has a new port and a new token.`] : [];
}
