// What the benchmarks share. Times are ratios to an empty Node, measured turn about in one run.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const WARM_UP = 3;

export const scratch = mkdtempSync(join(tmpdir(), 'selfsame-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const bin = join(import.meta.dirname, '..', 'bin', 'selfsame.cjs');
export const env: Record<string, string | undefined> = { HOME: scratch, PATH: process.env.PATH };

export function run(args: string[], input = ''): { stdout: string; stderr: string } {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    env,
    input,
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  });
  if (status !== 0) throw new Error(`node ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return { stdout, stderr };
}

export const node = (...args: string[]) => run(args).stdout;

export function timed(work: () => unknown): number {
  const began = performance.now();
  work();
  return performance.now() - began;
}

export function median(times: number[]): number {
  return times.toSorted((one, other) => one - other)[times.length >> 1] ?? Number.NaN;
}

/** The median milliseconds of each case. */
export function race(cases: ((round: number) => unknown)[], rounds = 40): number[] {
  const samples = cases.map((): number[] => []);
  for (let round = 0; round < WARM_UP + rounds; round++) {
    for (const [index, work] of cases.entries()) samples[index]?.push(timed(() => work(round)));
  }
  return samples.map((times) => median(times.slice(WARM_UP)));
}

export function report(name: string, value: number, unit: string, target: number, detail = '', isFloor = false): void {
  const verdict = (isFloor ? value >= target : value <= target) ? 'met' : 'MISSED';
  console.log(
    `${name.padEnd(34)}${`${value.toFixed(2)}${unit}`.padStart(11)}  target ${target}${unit}: ${verdict}  ${detail}`,
  );
}

let hasModels = false;

/** Into the scratch HOME. It needs this machine's way to the network. */
export function installModels(): void {
  if (hasModels) return;
  const plain = { ...env };
  Object.assign(env, {
    ...process.env,
    HOME: scratch,
    XDG_DATA_HOME: '',
    npm_config_userconfig: join(process.env.HOME ?? '', '.npmrc'),
  });
  node(bin, 'models', 'install');
  for (const name of Object.keys(env)) env[name] = plain[name];
  hasModels = true;
}
