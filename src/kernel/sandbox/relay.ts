// Runs inside a sandbox, and leads to the runtime's proxy.
//
// relay serve SOCKET PORT [ADDRESS:PORT=TARGET...]
//   Offers the proxy on a port of the sandbox's own network, and each target at its address, for programs that know
//   nothing of proxies. The relay prints a line when it is ready.
// relay connect HOST PORT
//   Joins its input and output to that target, as ssh and git ask of a proxy command.
import { once } from 'node:events';
import { connect, createServer, isIP, type Socket } from 'node:net';
import { basicLogin, openTunnel, splice } from './tunnel.ts';

function listen(host: string, port: string, onClient: (client: Socket) => Promise<void>): Promise<unknown> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    onClient(client.on('error', () => {})).catch(() => client.destroy());
  });
  return once(server.listen(Number(port), host), 'listening');
}

async function serve([socketPath = '', proxyPort = '', ...forwards]: string[]): Promise<void> {
  // The relay lasts no longer than the proxy, whatever becomes of the sandbox.
  connect(socketPath)
    .on('error', () => {})
    .on('close', () => process.exit())
    .resume();
  await listen('127.0.0.1', proxyPort, async (client) => splice(client, connect(socketPath)));
  // An address may be named twice, or be IPv6 on a machine without it. Neither is a reason to run nothing.
  await Promise.allSettled(
    forwards.map((forward) => {
      const [, host = '', port = '', target = ''] = /^(.*):(\d+)=(.*)$/.exec(forward) ?? [];
      return listen(host, port, async (client) => {
        splice(client, await openTunnel({ socketPath }, target));
      });
    }),
  );
  console.log('ready');
}

async function connectOutput([host = '', port = '']: string[]): Promise<void> {
  const proxy = new URL(process.env.HTTPS_PROXY ?? '');
  const headers = basicLogin('git', process.env.SELFSAME_SSH_REQUEST ?? '');
  const far = await openTunnel(
    { host: proxy.hostname, port: proxy.port, headers },
    `${isIP(host) === 6 ? `[${host}]` : host}:${port}`,
  );
  far.on('close', () => process.stdin.destroy());
  process.stdin.pipe(far).pipe(process.stdout);
}

const [verb, ...words] = process.argv.slice(2);
(verb === 'serve' ? serve(words) : connectOutput(words)).catch((error: Error) => {
  console.error(`selfsame's sandbox: ${error.message}`);
  process.exit(1);
});
