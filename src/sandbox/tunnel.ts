// What the proxy and the relay both do with connections.
import { type RequestOptions, request } from 'node:http';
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

/** Asks an HTTP proxy for a connection to `host:port`. */
export function openTunnel(proxy: RequestOptions, target: string, send = request): Promise<Duplex> {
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
