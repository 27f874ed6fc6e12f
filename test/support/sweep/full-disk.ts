// Runs commands on a small tmpfs that holds the home and its state folder, and that is full or about to be.
import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Owner } from './owner.ts';

export const DISK = 'disk';
const PAGE = 4096;
const FILLS_PER_AUDIT = 25;
/** About as many pages as each needs, so that the disk may run out at any of its writes. */
const APPETITE = { wake: 100, night: 300, backup: 100, other: 14 };

/** An error must say what the matter is. */
const FULL = /disk is full|disk full/i;
const AFTERMATH = new RegExp(`${FULL.source}|in a row did not finish|was cut short|ended as interrupted`, 'i');

/** The words that run a command in a mount namespace of its own, or undefined where none can be made. */
export function inNamespace(): string[] | undefined {
  const words = ['unshare', process.getuid() === 0 ? '-m' : '-rm'];
  const { status } = spawnSync(words[0], [words[1], 'mount', '-t', 'tmpfs', 'trial', '/tmp'], { stdio: 'ignore' });
  return status === 0 ? words : undefined;
}

/** Only for a process that `inNamespace` started. Returns the function that unmounts it. */
export function mountDisk({ world }: Owner, fills: number) {
  const disk = join(world.root, DISK);
  mkdirSync(disk);
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${16 + Math.ceil(fills / 2)}m`, 'sweep', disk]);
  return () => execFileSync('umount', ['-l', disk]);
}

function fill(path: string, pagesLeft: number): void {
  const [file, chunk] = [openSync(path, 'a'), Buffer.alloc(256 * PAGE)];
  try {
    for (;;) writeSync(file, chunk);
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error;
    ftruncateSync(file, Math.max(0, fstatSync(file).size - pagesLeft * PAGE));
  } finally {
    closeSync(file);
  }
}

export async function sweepFills(owner: Owner, fills: number) {
  const { world, random } = owner;
  const ballast = join(world.root, DISK, 'ballast');
  const tally = { fills: 0, midway: 0, failed: {}, succeeded: 0 };
  const choose = () => {
    const name = owner.choose();
    return name === 'run' ? 'wake' : name;
  };
  const spans = {};
  const attempt = async (name, meanwhile = async () => {}) => {
    const began = performance.now();
    const [result] = await Promise.all([owner.start(name).ended, meanwhile()]);
    owner.judge(result, AFTERMATH);
    if (result.code === 0) spans[name] = performance.now() - began;
    return result.code === 0;
  };
  const count = (name, isDone) => {
    if (isDone) tally.succeeded++;
    else tally.failed[name] = (tally.failed[name] ?? 0) + 1;
  };
  for (const name of ['send', 'wake', 'wake', 'night']) await attempt(name);

  while (tally.fills < fills && owner.defects.length === 0) {
    const [name, share, isMidway] = [choose(), random(), random() < 0.4];
    if (isMidway) {
      const delay = share * (spans[name] ?? spans.send);
      count(name, await attempt(name, () => sleep(delay).then(() => fill(ballast, 0))));
      tally.midway++;
    } else {
      fill(ballast, Math.floor(share * (APPETITE[name] ?? APPETITE.other)));
      count(name, await attempt(name));
    }
    // Recovery meets the full disk too.
    if (random() < 0.5) {
      const second = choose();
      count(second, await attempt(second));
    }
    rmSync(ballast);
    if (random() < 0.5) owner.judge(await owner.start('send').ended);
    if (++tally.fills % FILLS_PER_AUDIT === 0 || tally.fills === fills) await owner.settle(AFTERMATH);
  }
  return tally;
}
