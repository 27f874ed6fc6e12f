// What the runtime itself costs: starting, a wake that does nothing, and an idle daemon.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bin, env, node, race, report, scratch } from './harness.ts';

const home = join(scratch, 'home');
const bare = join(scratch, 'bare');

const selfsame = (...args: string[]) => node(bin, '-C', home, ...args);

/** Resident megabytes once it has run some wakes and gone quiet, since that is how a daemon spends its life. */
async function idleDaemon(variables = {}): Promise<number> {
  const script = 'date > "notes-$SELFSAME_WAKE.md"; selfsame letter "See notes-$SELFSAME_WAKE.md"; selfsame next sleep';
  selfsame('config', 'set', 'engine.command', JSON.stringify(['sh', '-c', script]));
  const daemon = spawn(process.execPath, [bin, '-C', home, 'run'], { env: { ...env, ...variables } });
  let output = '';
  daemon.stdout.on('data', (text) => {
    output += text;
  });
  try {
    for (let wakes = 1; wakes <= 10; wakes++) {
      selfsame('send', `Message ${wakes}`);
      for (let waited = 0; output.split(' done (').length <= wakes; waited++) {
        if (waited > 600) throw new Error(`The daemon did not wake:\n${output}`);
        await sleep(50);
      }
    }
    await sleep(15_000);
    return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(daemon.pid)], { encoding: 'utf8' })) / 1024;
  } finally {
    daemon.kill();
    await once(daemon, 'close');
  }
}

/** The same with a paired bot, whose Bot API holds each poll open and accepts all else. */
async function idleWithBot(): Promise<number> {
  let polls = 0;
  const server = createServer((request, response) => {
    if (request.url?.endsWith('/getUpdates')) polls++;
    else response.end(JSON.stringify({ ok: true, result: { message_id: 1 } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  selfsame('config', 'set', 'telegram.apiRoot', `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  selfsame('config', 'set', 'telegram.owner', '4242');
  try {
    const megabytes = await idleDaemon({ SELFSAME_TELEGRAM_TOKEN: `700000001:${'AAdummy'.padEnd(35, 'x')}` });
    if (polls === 0) throw new Error('The bot did not poll.');
    return megabytes;
  } finally {
    server.close().closeAllConnections();
  }
}

export async function benchRuntime(): Promise<void> {
  for (const [folder, mode] of [
    [home, 'auto'],
    [bare, 'off'],
  ] as const) {
    node(bin, 'init', folder, '--yes', '--engine', 'command', '--mission', 'Do nothing.');
    const settings = {
      timezone: 'Europe/Berlin',
      'engine.command': '["true"]',
      'budget.day.wakes': '1000',
      'sandbox.mode': mode,
    };
    for (const [key, value] of Object.entries(settings)) node(bin, '-C', folder, 'config', 'set', key, value);
  }
  const { sandbox } = JSON.parse(selfsame('status', '--json'));

  const [empty = 0, wake = 0, bareWake = 0] = race([
    () => node('-e', '0'),
    () => selfsame('wake'),
    () => node(bin, '-C', bare, 'wake'),
  ]);
  console.log(`node -e 0 takes ${empty.toFixed(1)} ms; sandbox: ${sandbox.detail}`);
  report('do-nothing wake', wake / empty, '×', 10, `${wake.toFixed(1)} ms`);
  report('  sandbox off', bareWake / empty, '×', 10, `${bareWake.toFixed(1)} ms`);
  report('idle daemon', await idleDaemon(), ' MB', 100);
  report('  with a Telegram bot polling', await idleWithBot(), ' MB', 100);
}
