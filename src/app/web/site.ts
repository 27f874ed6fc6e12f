import { once } from 'node:events';
import { createServer } from 'node:http';
import type { Socket } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import type { Caller } from '../../kernel/api/owner-call.ts';
import type { Accept } from './listening.ts';
import { routes } from './routes.ts';

const MOST_CONNECTIONS = 256;
const IDLE = 5 * MINUTE;
const TIMEOUTS = { headersTimeout: 10 * SECOND, requestTimeout: 20 * SECOND, connectionsCheckingInterval: 5 * SECOND };

/**
 * The dashboard's HTTP server. A site opens no port: it serves `routes` on the connections that a `Listener` or the
 * daemon's `Handover` gives it, until the caller's signal aborts.
 */
export class Site {
  readonly stopped: Promise<void>;
  readonly #orphaned = new AbortController();
  readonly #sockets = new Set<Socket>();
  readonly #server;
  #onQuiet = () => {};

  constructor(caller: Caller) {
    const signal = AbortSignal.any([caller.signal, this.#orphaned.signal]);
    const { fetch } = routes({ ...caller, signal });
    this.#server = createServer(TIMEOUTS, getRequestListener(fetch, { overrideGlobalObjects: false }));
    // Node enforces the timeouts only from this event on.
    this.#server.emit('listening');
    this.stopped = once(signal, 'abort').then(() => {
      for (const socket of this.#sockets) socket.destroy();
    });
  }

  readonly accept: Accept = (socket) => {
    if (this.#sockets.size >= MOST_CONNECTIONS) return void socket.destroy();
    this.#sockets.add(socket);
    socket.on('close', () => {
      this.#sockets.delete(socket);
      if (this.#sockets.size === 0) this.#onQuiet();
    });
    this.#server.emit('connection', socket);
    socket.resume();
  };

  /**
   * Serves the connections that the parent's `Handover` sends, until the parent disconnects or tells this process to
   * retire.
   */
  async serveParent(): Promise<void> {
    const stop = () => this.#orphaned.abort();
    const timer = setTimeout(() => this.#sockets.size === 0 && process.send?.('idle', () => {}), IDLE).unref();
    this.#onQuiet = () => timer.refresh();
    process.on('disconnect', stop).on('message', (message, socket) => {
      if (socket) this.accept(socket as Socket);
      if (message !== 'retire') return;
      this.#onQuiet = stop;
      if (this.#sockets.size === 0) stop();
    });
    if (!process.connected) stop();
    await this.stopped;
    if (process.connected) process.disconnect?.();
  }
}
