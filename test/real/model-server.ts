import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** What every scripted response reports. On the pinned model that is $0.00459. */
export const TURN = { tokens: 1550, usd: 0.00459 };

export const say = (text) => ({ block: { type: 'text', text } });
export const use = (name, input) => ({ block: { type: 'tool_use', name, input } });
export const tool = (name, input = {}) => use(`mcp__selfsame__${name}`, input);
export const bash = (command) => use('Bash', { command });
export const fail = (status, type, message, headers = {}) => ({ status, headers, error: { type, message } });
export const HANG = { hang: true };

export function usageLimit(resetsAt) {
  return fail(429, 'rate_limit_error', 'Limit reached', {
    'anthropic-ratelimit-unified-status': 'rejected',
    'anthropic-ratelimit-unified-reset': String(Math.ceil(resetsAt / 1000)),
    'anthropic-ratelimit-unified-representative-claim': 'five_hour',
  });
}

function stream(response, number, model, { type, ...block }) {
  const usage = {
    input_tokens: 1000,
    cache_creation_input_tokens: 200,
    cache_read_input_tokens: 300,
    output_tokens: 1,
  };
  const isText = type === 'text';
  const events = {
    message_start: { message: { id: `msg_${number}`, type: 'message', role: 'assistant', model, content: [], usage } },
    content_block_start: {
      index: 0,
      content_block: isText ? { type, text: '' } : { type, id: `toolu_${number}`, name: block.name, input: {} },
    },
    content_block_delta: {
      index: 0,
      delta: isText
        ? { type: 'text_delta', ...block }
        : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
    },
    content_block_stop: { index: 0 },
    message_delta: { delta: { stop_reason: isText ? 'end_turn' : 'tool_use' }, usage: { output_tokens: 50 } },
    message_stop: {},
  };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const [name, event] of Object.entries(events)) {
    response.write(`event: ${name}\ndata: ${JSON.stringify({ type: name, ...event })}\n\n`);
  }
  response.end();
}

/** Every piece of text in a request's system prompt or messages, as the model would read it. */
function textOf(content) {
  if (typeof content === 'string') return content;
  return (content ?? []).map((part) => part.text ?? textOf(part.content)).join('\n');
}

/**
 * A Messages API on loopback that plays one list of turns for each wake, in the order that the wakes arrive. The last
 * turn of a list repeats. A turn may be a function of the request. `wakes` has each wake's requests.
 */
export async function modelServer(scripts) {
  const wakes = new Map();
  let number = 0;
  const server = createServer(async (incoming, response) => {
    if (!incoming.url.startsWith('/v1/messages')) return response.writeHead(404).end();
    const body = JSON.parse(Buffer.concat(await incoming.toArray()).toString());
    const request = {
      body,
      headers: incoming.headers,
      system: textOf(body.system),
      messages: textOf(body.messages),
      at: Date.now(),
    };
    const id = /This is wake (\S+)\./.exec(request.messages)?.[1];
    wakes.set(id, [...(wakes.get(id) ?? []), request]);
    const turns = scripts[[...wakes.keys()].indexOf(id)] ?? [say('There is no script for this wake.')];
    const next = turns[wakes.get(id).length - 1] ?? turns.at(-1);
    const turn = typeof next === 'function' ? await next(request) : next;
    if (turn.block) stream(response, ++number, body.model, turn.block);
    else if (turn.error) {
      response.writeHead(turn.status, { 'content-type': 'application/json', ...turn.headers });
      response.end(JSON.stringify({ type: 'error', error: turn.error }));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, wakes: () => [...wakes.values()] };
}
