import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { isAllowed, type Target } from './policy.ts';

const CONNECTIONS = 256;

function targetOf(address: string): (Target & { path: string }) | undefined {
  const url = URL.parse(address);
  if (url?.protocol !== 'http:') return undefined;
  return { host: url.hostname, port: Number(url.port || 80), path: url.pathname + url.search };
}

export interface HostProxy {
  /** The socket's path, or the port. */
  address: string;
  close(): void;
}

/** An HTTP proxy to the allowed hosts only. It listens at `socket`, or else on a loopback port. */
export async function startProxy(
  allowed: string[],
  socket: string | undefined,
  onRefusal: (target: string) => void,
): Promise<HostProxy> {
  const admit = (address: string) => {
    const target = targetOf(address);
    if (target && isAllowed(allowed, target)) return target;
    if (target) onRefusal(`${target.host}:${target.port}`);
    return undefined;
  };
  const REFUSED = 'Not in sandbox.network';

  const forward = (incoming: IncomingMessage, response: ServerResponse) => {
    const target = admit(incoming.url ?? '');
    if (!target) return void response.writeHead(403, REFUSED).end(`${REFUSED}\n`);
    const { method, headers } = incoming;
    const outgoing = request({ ...target, method, headers, agent: false }, (answer) => {
      // A server can send a status that Node refuses to repeat.
      const status = answer.statusCode && answer.statusCode >= 200 ? answer.statusCode : 502;
      answer.on('error', () => response.destroy()).pipe(response.writeHead(status, answer.headers));
    });
    incoming.pipe(outgoing).on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
  };

  const tunnel = (incoming: IncomingMessage, client: Socket, head: Buffer) => {
    client.on('error', () => {});
    const target = admit(`http://${incoming.url}`);
    if (!target) return void client.end(`HTTP/1.1 403 ${REFUSED}\r\n\r\n`);
    const far = connect(target.port, target.host, () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      far.write(head);
      client.pipe(far).pipe(client);
    });
    far.on('error', () => client.destroy());
    client.on('close', () => far.destroy());
  };

  const clients = new Set<Socket>();
  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    try {
      forward(incoming, response);
    } catch {
      response.destroy();
    }
  });
  server
    .on('connect', tunnel)
    .on('connection', (client) => clients.add(client.on('close', () => clients.delete(client))));
  server.maxConnections = CONNECTIONS;
  await once(socket ? server.listen(socket) : server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: socket ?? String((server.address() as AddressInfo).port),
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}
