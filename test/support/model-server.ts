import { once } from 'node:events';
import { createServer } from 'node:http';
import { PROTOCOLS, textOf } from './model-protocols.ts';

/** What every scripted response reports. On claude-sonnet-5-5 that is $0.00303. */
export const TURN = { tokens: 1550, usd: 0.00303 };

/** Calls a tool that the request offers. If it offers none such, the model says so, and the test sees no effect. */
function offered(matches, inputFor) {
  return ({ tools }) => {
    const found = tools.find(({ name, namespace }) => matches(namespace ? `${namespace}__${name}` : (name ?? '')));
    if (!found) return say('I was not offered that tool.');
    return { call: { name: found.name, namespace: found.namespace, json: JSON.stringify(inputFor(found.name)) } };
  };
}

/** Each engine's name for its shell, and the input that it takes. */
const SHELLS = {
  Bash: (command) => ({ command }),
  bash: (command) => ({ command, description: 'A command' }),
  exec_command: (cmd) => ({ cmd, login: false }),
  run_shell_command: (command) => ({ command }),
  shell: (command) => ({ command }),
};

export const say = (text) => ({ text });
export const use = (name, input) => ({ call: { name, json: JSON.stringify(input) } });
export const serverTool =
  (server, name, input = {}) =>
  ({ tools }) => {
    // Codex's newer models reach every tool through JavaScript.
    const flat = `mcp__${server}__${name}`;
    if (tools.some((each) => each.name === 'exec' && each.description.includes(flat)))
      return { call: { name: 'exec', code: `text(await tools.${flat}(${JSON.stringify(input)}))` } };
    return offered(
      (each) => new RegExp(`^((mcp_+)?${server}_+)?${name}$`).test(each),
      () => input,
    );
  };
/** One of selfsame's tools: by its name if the request lists it, and otherwise through `other_tool`. */
export const tool = (name, input) => (request) => {
  const direct = serverTool('selfsame', name, input)(request);
  const turn = typeof direct === 'function' ? direct(request) : direct;
  return turn.call ? turn : serverTool('selfsame', 'other_tool', { name, input });
};
export const bash = (command) =>
  offered(
    (each) => Object.hasOwn(SHELLS, each.replace(/^functions__/, '')),
    (name) => SHELLS[name](command),
  );
export const fail = (status, type, message, headers = {}) => ({ status, headers, error: { type, message } });
export const HANG = { hang: true };
export const LOGGED_OUT = ({ protocol }) => protocol.loggedOut();
export const usageLimit =
  (resetsAt) =>
  ({ protocol }) =>
    protocol.limited(resetsAt);

/**
 * A model on loopback that plays one list of turns for each wake, in the order that the wakes arrive. The last turn of
 * a list repeats. A turn may be a function of the request. `wakes` has each wake's requests. A request for a title is
 * answered aside.
 */
export async function startModel(scripts) {
  const wakes = new Map();
  const aside = [];
  let number = 0;
  const nextTurn = (request) => {
    const id = /This is wake (\S+)\./.exec(`${request.messages}\n${request.system}`)?.[1];
    if (request.tools.length === 0 || request.body.text?.format) return aside.push(request) && say('A title');
    wakes.set(id, [...(wakes.get(id) ?? []), request]);
    const turns = scripts[[...wakes.keys()].indexOf(id)] ?? [say('There is no script for this wake.')];
    return turns[wakes.get(id).length - 1] ?? turns.at(-1);
  };
  const server = createServer(async (incoming, response) => {
    const protocol = PROTOCOLS.find(({ path }) => path.test(incoming.url.split('?')[0]));
    if (!protocol || incoming.method !== 'POST') return response.writeHead(404).end();
    const body = JSON.parse(Buffer.concat(await incoming.toArray()).toString());
    const { system, messages, tools } = protocol.read(body);
    const { headers, url } = incoming;
    const request = { body, headers, url, tools, system: textOf(system), messages: textOf(messages), at: Date.now() };
    let turn = nextTurn(request);
    while (typeof turn === 'function') turn = await turn({ ...request, protocol });
    if (turn.error) {
      response.writeHead(turn.status, { 'content-type': 'application/json', ...turn.headers });
      response.end(JSON.stringify({ type: 'error', error: turn.error }));
    } else if (!turn.hang) {
      response.writeHead(200, { 'content-type': 'text/event-stream', ...model.headers() });
      const frames = protocol.frames(turn, ++number, body.model);
      if (turn.stall) response.write(frames[0]);
      else if (turn.cutOff) response.write(frames[0], () => setTimeout(() => response.destroy(), 100));
      else if (turn.breakOff)
        response.end(`${frames[0]}event: error\ndata: ${JSON.stringify({ type: 'error', error: turn.breakOff })}\n\n`);
      else response.end(frames.join(''));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const model = {
    /** What every response has besides, such as a plan's quota. */
    headers: () => ({}),
    url: `http://127.0.0.1:${server.address().port}`,
    wakes: () => [...wakes.values()],
    aside,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
  return model;
}
