// What the proxy and the relay both do with connections.
import type { RequestOptions } from 'node:http';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';

/** Passes bytes both ways. Either side may stop sending and still hear the rest of the answer. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.allowHalfOpen = true;
    from.on('error', () => to.destroy());
    from.on('close', () => to.end(() => to.destroy()));
    from.pipe(to);
  }
}

export function basicLogin(user: string, password: string): { 'proxy-authorization': string } {
  return { 'proxy-authorization': `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}` };
}

export const isHttp = ({ protocol }: URL) => /^https?:$/.test(protocol);

/** An `import` of this module would also load all of Node's `fetch`, which would stay in the idle daemon's memory. */
export const http = process.getBuiltinModule('node:http');

export function senderFor({ protocol }: Pick<URL, 'protocol'>) {
  return protocol === 'https:' ? process.getBuiltinModule('node:https').request : http.request;
}

/** The request options that connect to an HTTP or HTTPS proxy, and the function that sends such a request. */
export function proxyConnection(proxy: URL): [RequestOptions, ReturnType<typeof senderFor>] {
  const { hostname, port, username, password } = proxy;
  const headers = username ? basicLogin(decodeURIComponent(username), decodeURIComponent(password)) : {};
  const host = hostname.replace(/^\[|\]$/g, '');
  // Node would check an HTTPS proxy's certificate against the Host header, which names the target.
  const certified = { servername: isIP(host) ? '' : host };
  return [{ host, port, headers, ...certified }, senderFor(proxy)];
}

/** Asks an HTTP proxy for a connection to `host:port`. */
export function openTunnel(
  proxy: RequestOptions,
  target: string,
  send = senderFor({ protocol: 'http:' }),
): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    send({ ...proxy, method: 'CONNECT', path: target, headers: { ...proxy.headers, host: target }, agent: false })
      .on('connect', ({ statusCode, statusMessage }, socket, head) => {
        socket.unshift(head);
        if (statusCode === 200) return resolve(socket);
        socket.destroy();
        reject(new Error(`${statusCode} ${statusMessage}`));
      })
      .on('error', reject)
      .end();
  });
}
