import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { isAbsolute } from 'node:path';
import { missingProgram, resolveCommand } from '../engines/engine.ts';
import { isInside } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { SECOND } from '../home/quantity.ts';
import { errorCode } from '../home/refusal.ts';
import { randomHex } from '../home/runtime.ts';
import { identify } from '../sandbox/processes.ts';
import { supervise } from '../sandbox/supervise.ts';

const PATIENCE = 10 * SECOND;

/** POSTs `body` as JSON, or else GETs. An error never repeats the address, which is often a secret. */
export async function callAddress(
  home: Home,
  setting: 'alerts.webhook' | 'alerts.deadman',
  body?: object,
): Promise<void> {
  const address = home.settings[setting];
  if (!address) return;
  const url = address.startsWith('env:') ? home.runtime.env[address.slice(4)] : address;
  if (!url || !/^https?:/.test(url) || !URL.canParse(url))
    throw new Error(`${setting}: ${address} does not hold a URL`);
  // Not fetch, which adds a good deal to the idle daemon's memory.
  const { request } = await (url.startsWith('https') ? import('node:https') : import('node:http'));
  const options = { agent: false, signal: AbortSignal.timeout(PATIENCE) };
  const post = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const call = request(url, body ? { ...options, ...post } : options).on('error', () => {});
  const [response] = (await once(call.end(body && JSON.stringify(body)), 'response').catch((error) => {
    throw new Error(
      `${setting} could not be reached (${errorCode(error) === 'ABORT_ERR' ? 'no answer' : errorCode(error)})`,
    );
  })) as [IncomingMessage];
  response.destroy();
  if (!response.statusCode || response.statusCode >= 300) throw new Error(`${setting} answered ${response.statusCode}`);
}

/** It runs as the owner, outside the sandbox, so it may not be something that a wake can write. */
export async function runAlertCommand(home: Home, text: string): Promise<void> {
  const configured = home.settings['alerts.command'];
  if (!configured[0]) return;
  const command = resolveCommand(home, configured);
  if (!command?.[0]) throw new Error(`alerts.command: ${missingProgram(configured[0])}`);
  if ([realpathSync(command[0]), ...command].some((word) => isAbsolute(word) && isInside(word, home.root))) {
    throw new Error('alerts.command names a file in the home, which a wake could rewrite; keep it elsewhere');
  }
  const id = randomHex(home.runtime, 12);
  const exit = await supervise({
    command,
    prefix: [],
    cwd: '/',
    env: { ...(home.runtime.env as Record<string, string>), SELFSAME_ALERT: id },
    input: `${text}\n`,
    trail: { mark: `SELFSAME_ALERT=${id}`, launcher: identify(process.pid) },
    stop: AbortSignal.timeout(PATIENCE),
    onLine() {},
  });
  if (exit.code !== 0 || exit.stopped) throw new Error(`alerts.command ${exit.description}`);
}
