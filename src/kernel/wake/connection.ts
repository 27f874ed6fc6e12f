// The Unix socket over which a running wake calls the runtime's operations. The runtime runs `listen`, and the wake's
// tools and commands call `ask`. A request has a wake's authority because it came over that wake's socket.

import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { parseJson } from '../../base/files/files.ts';
import { KB, MB, SECOND } from '../../base/text/quantity.ts';
import { explain, Refusal, type RefusalKind } from '../../base/text/refusal.ts';
import type { Reply } from '../api/operation.ts';

const REQUEST_BYTES = 256 * KB;
const MOST_CONNECTIONS = 500;
/** How long a request may take to come in. The answer has no time limit. */
const REQUEST_TIMEOUT = 60 * SECOND;
const TOO_BIG = `A request is limited to ${REQUEST_BYTES / KB} KB.`;

type Response = { reply: Reply } | { error: string; hint?: string; kind?: RefusalKind };
export type Handler = (operation: string, input: unknown) => Promise<Reply>;

/** Everything up to the peer's end of writing, or undefined past the limit. */
function receive(socket: Socket, limit: number): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    socket.on('data', (chunk: Buffer) => {
      length += chunk.length;
      if (length <= limit) chunks.push(chunk);
      else {
        socket.pause();
        resolve(undefined);
      }
    });
    socket.on('end', () => resolve(Buffer.concat(chunks).toString()));
    socket.on('error', reject);
  });
}

async function respond(socket: Socket, handle: Handler): Promise<Response> {
  try {
    socket.setTimeout(REQUEST_TIMEOUT, () => socket.destroy());
    const text = await receive(socket, REQUEST_BYTES);
    socket.setTimeout(0);
    if (text === undefined) throw new Refusal(TOO_BIG);
    const { operation, input } = (parseJson(text) ?? {}) as { operation?: unknown; input?: unknown };
    if (typeof operation !== 'string') throw new Refusal('That is not a request.', undefined, 'usage');
    return { reply: await handle(operation, input) };
  } catch (error) {
    return error instanceof Refusal
      ? { error: error.message, hint: error.hint, kind: error.kind }
      : { error: explain(error) };
  }
}

/** One JSON request and one JSON response for each connection. Returns the function that closes it. */
export async function listen(path: string, handle: Handler): Promise<() => void> {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
    const response = await respond(socket, handle);
    socket.write(JSON.stringify(response), (error) => {
      try {
        if (!error && 'reply' in response) response.reply.onDelivered?.();
      } catch {
        // If `onDelivered` fails, the reply counts as not delivered.
      }
    });
    socket.end(() => socket.destroy());
  });
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(path), 'listening');
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
}

/**
 * Sends one request, and returns the reply or throws the refusal. Aborting `signal` hangs up, so that the runtime knows
 * that its answer was not heard. The request is not taken back.
 */
export async function ask(path: string, operation: string, input: unknown, signal?: AbortSignal): Promise<Reply> {
  const request = JSON.stringify({ operation, input });
  if (Buffer.byteLength(request) > REQUEST_BYTES) throw new Refusal(TOO_BIG);
  const socket = connect({ path, signal });
  await once(socket, 'connect').catch(() => {
    throw new Refusal('Nothing was done: this wake is over, or too many requests came at once.');
  });
  const text = await receive(socket.end(request), 64 * MB).catch(() => undefined);
  const response = parseJson(text ?? '') as Response | undefined;
  if (!response)
    throw new Refusal(
      'The runtime did not answer, and may have done this all the same.',
      'Check before you ask again.',
    );
  if ('error' in response) throw new Refusal(response.error, response.hint, response.kind);
  return response.reply;
}
