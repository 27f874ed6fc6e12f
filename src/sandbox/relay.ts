// Usage: relay SOCKET PROXY_PORT [HOST:PORT...]
//
// Runs inside a sandbox that has a network of its own. It offers the runtime's proxy on a port there, and passes on
// each allowed loopback port, since programs do not send those through a proxy. It prints a line when it is ready.
import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer, type Socket } from 'node:net';

const [socketPath = '', proxyPort = '', ...loopback] = process.argv.slice(2);

function join(client: Socket, far: Socket): void {
  far.on('error', () => client.destroy());
  client.on('close', () => far.destroy());
  client.pipe(far).pipe(client);
}

function serve(port: string | undefined, onClient: (client: Socket) => void): Promise<unknown> {
  const server = createServer({ allowHalfOpen: true }, (client) => onClient(client.on('error', () => {})));
  return once(server.listen(Number(port), '127.0.0.1'), 'listening');
}

function tunnelTo(target: string): (client: Socket) => void {
  return (client) => {
    request({ socketPath, method: 'CONNECT', path: target })
      .on('connect', (_response, far, head) => {
        client.write(head);
        join(client, far);
      })
      .on('error', () => client.destroy())
      .end();
  };
}

Promise.all([
  serve(proxyPort, (client) => join(client, connect(socketPath))),
  // A low port cannot be opened in here, and one may be named twice. Neither is a reason to run nothing.
  Promise.allSettled(loopback.map((target) => serve(target.split(':')[1], tunnelTo(target)))),
]).then(() => console.log('ready'));
