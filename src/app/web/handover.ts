// The daemon only holds the dashboard's port. A child process answers, from the first connection until it has been idle
// for a while, so that no request can slow the wakes or add to the daemon's memory.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { selfCommand } from '../../base/system/package.ts';
import { oneLine } from '../../base/text/text.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import type { Accept } from './listening.ts';

/** Tells `selfsame web` that its connections come from its parent. */
export const HANDOVER_VARIABLE = 'SELFSAME_WEB_HANDOVER';
/** Connections that the child has yet to take. A flood must not use up the daemon's descriptors. */
const MOST_WAITING = 128;

/**
 * The daemon's end of the dashboard. `accept` passes each connection to a child `selfsame web`, and starts one if none
 * is running. The child's end is `Site.serveParent`.
 */
export class Handover {
  readonly #context: JobContext;
  readonly #running = new Set<ChildProcess>();
  readonly #waiting = new Set<Socket>();
  #current: ChildProcess | undefined;

  constructor(context: JobContext) {
    this.#context = context;
  }

  #start(): ChildProcess {
    const { home, say } = this.#context;
    const child = spawn(selfCommand[0], [selfCommand[1], '-C', home.root, 'web'], {
      env: { ...home.runtime.env, [HANDOVER_VARIABLE]: '1' },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    let stderr = '';
    child.stderr?.on('data', (text) => {
      stderr = (stderr + text).slice(0, 4000);
    });
    const retire = () => {
      if (this.#current === child) this.#current = undefined;
    };
    child.on('error', retire);
    // The child reports that it is idle. It waits to be told to exit, since a connection could be on its way to it.
    child.on('message', () => {
      retire();
      child.send('retire', () => {});
    });
    child.on('close', (code) => {
      if (this.#current === child) for (const socket of this.#waiting) socket.destroy();
      retire();
      this.#running.delete(child);
      if (code) say(`The dashboard's server failed: ${oneLine(home.secrets().redact(stderr), 300)}`);
    });
    this.#running.add(child);
    return child;
  }

  readonly accept: Accept = (socket) => {
    if (this.#waiting.size >= MOST_WAITING) return void socket.destroy();
    this.#waiting.add(socket);
    socket.on('error', () => {}).on('close', () => this.#waiting.delete(socket));
    try {
      this.#current ??= this.#start();
      this.#current.send('connection', socket, { keepOpen: true }, () => socket.destroy());
    } catch {
      socket.destroy();
    }
  };

  async close(): Promise<void> {
    await Promise.all([...this.#running].map((child) => child.kill() && once(child, 'close')));
  }
}
