// Speed and memory against their targets. Times are ratios to an empty Node, measured turn about in this one run.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const ROUNDS = 40;
const WARM_UP = 3;

const scratch = mkdtempSync(join(tmpdir(), 'selfsame-bench-'));
const bin = join(import.meta.dirname, '..', 'bin', 'selfsame.cjs');
const home = join(scratch, 'home');
const bare = join(scratch, 'bare');
const env = { HOME: scratch, PATH: process.env.PATH };

function node(...args: string[]): string {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

const selfsame = (...args: string[]) => node(bin, '-C', home, ...args);

/** The median milliseconds of each case. */
function race(cases: (() => unknown)[]): number[] {
  const samples = cases.map((): number[] => []);
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    for (const [index, run] of cases.entries()) {
      const began = performance.now();
      run();
      if (round >= 0) samples[index]?.push(performance.now() - began);
    }
  }
  return samples.map((times) => times.sort((one, other) => one - other)[ROUNDS >> 1] ?? Number.NaN);
}

/** Resident megabytes once it has run some wakes and gone quiet, since that is how a daemon spends its life. */
async function idleDaemon(): Promise<number> {
  const script = 'date > "notes-$SELFSAME_WAKE.md"; selfsame letter "See notes-$SELFSAME_WAKE.md"; selfsame next sleep';
  selfsame('config', 'set', 'engine.command', JSON.stringify(['sh', '-c', script]));
  const daemon = spawn(process.execPath, [bin, '-C', home, 'run'], { env });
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

function report(name: string, value: number, unit: string, target: number, detail = ''): void {
  const verdict = value <= target ? 'met' : 'MISSED';
  console.log(
    `${name.padEnd(18)}${`${value.toFixed(2)}${unit}`.padStart(10)}  target ${target}${unit}: ${verdict}  ${detail}`,
  );
}

try {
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
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, sandbox: ${sandbox.detail}`);

  const [empty = 0, version = 0, wake = 0, bareWake = 0] = race([
    () => node('-e', '0'),
    () => node(bin, '--version'),
    () => selfsame('wake'),
    () => node(bin, '-C', bare, 'wake'),
  ]);
  console.log(`node -e 0 takes ${empty.toFixed(1)} ms (medians of ${ROUNDS})\n`);
  report('--version', version / empty, '×', 1.5, `${version.toFixed(1)} ms`);
  report('do-nothing wake', wake / empty, '×', 7, `${wake.toFixed(1)} ms`);
  report('  sandbox off', bareWake / empty, '×', 7, `${bareWake.toFixed(1)} ms`);
  report('idle daemon', await idleDaemon(), ' MB', 100);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
