// Cuts the power, as far as a test can: kills a command and all its children, damages whatever was written since the last
// cut and not synced, and gives the machine a new boot id. Names and removals are taken to reach the disk in order.
import { randomUUID } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeWhole } from '../../../src/base/files/files.ts';
import { signal } from '../../../src/base/system/processes.ts';
import { AFTERMATH, count, freeze } from './kills.ts';
import type { Owner } from './owner.ts';

const CUTS_PER_AUDIT = 25;

/** Syncs that the preload cannot see: git's of objects and branches, under `core.fsync=committed`, and SQLite's. */
const SYNCED_BY_OTHERS =
  /\/home\/\.git\/(objects\/([0-9a-f]{2}\/[0-9a-f]{38}|pack\/pack-.*)|refs\/.*)$|\.db(-journal)?$/;

/** Each takes the file, how much of it is safe, and what it held at the last cut. Undefined is no file. */
const DAMAGE = {
  emptied: (bytes, safe) => bytes.subarray(0, safe),
  'cut short': (bytes, safe, _, share) => bytes.subarray(0, safe + Math.floor(share * (bytes.length - safe))),
  zeroed: (bytes, safe) => Buffer.from(bytes).fill(0, safe),
  dropped: (bytes, safe) => (safe > 0 ? bytes.subarray(0, safe) : undefined),
  'left as it was': (bytes, safe, earlier) => (safe > 0 ? bytes.subarray(0, safe) : earlier),
  spared: (bytes) => bytes,
};

function filesIn(folders: string[]): Map<string, Buffer> {
  const entries = folders.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }));
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return new Map(paths.filter((path) => !SYNCED_BY_OTHERS.test(path)).map((path) => [path, readFileSync(path)]));
}

/** The home and its state folder, and what of them is known to be on the disk. */
class Disk {
  constructor({ world, random }: Owner) {
    this.folder = join(world.root, 'power');
    this.places = [world.home, world.state()];
    this.random = random;
    mkdirSync(this.folder);
    Object.assign(world.env, {
      SWEEP_POWER: this.folder,
      NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'synced.cjs'))}`,
    });
    this.#boot();
  }

  #boot() {
    writeFileSync(join(this.folder, 'boot-id'), randomUUID());
    writeFileSync(join(this.folder, 'synced'), '');
    this.onDisk = filesIn(this.places);
  }

  /** Returns the files that it changed. */
  cut(byKind): string[] {
    const lines = readFileSync(join(this.folder, 'synced'), 'utf8').split('\n');
    const synced = new Map(lines.map((line) => line.split(' ')));
    const damaged = [];
    for (const [path, bytes] of filesIn(this.places)) {
      const { ino, birthtimeNs, mode } = lstatSync(path, { bigint: true });
      const earlier = this.onDisk.get(path);
      const isAppended = earlier && bytes.subarray(0, earlier.length).equals(earlier);
      const safe = Math.max(Number(synced.get(`${ino}-${birthtimeNs}`) ?? 0), isAppended ? earlier.length : 0);
      if (safe >= bytes.length) continue;
      const kinds = Object.keys(DAMAGE);
      const kind = kinds[Math.floor(this.random() * kinds.length)];
      const left = DAMAGE[kind](bytes, safe, earlier, this.random());
      if (left?.equals(bytes)) continue;
      if (left) writeWhole(path, left, { mode: Number(mode) & 0o777 });
      else rmSync(path);
      count(byKind, kind);
      damaged.push(path);
    }
    this.#boot();
    return damaged;
  }
}

/** A wake's files are its own to sync, so those on the desk at a cut may be lost. Its requests and its cost may not. */
function excuseDeskWork(owner: Owner, damaged: string[]): void {
  const { world } = owner;
  if (!damaged.some((path) => path.startsWith(world.state('desk/')))) return;
  for (const { id } of world.schedule().open) {
    const landing = world.git('log', '-n1', '--format=%H', `--grep=^Wake: ${id}$`);
    if (!landing) owner.lostDesks.add(id);
  }
}

export async function sweepPowerCuts(owner: Owner, cuts: number) {
  const { random } = owner;
  const disk = new Disk(owner);
  const tally = { cuts: 0, midway: 0, byTarget: {}, byKind: {} };
  const spans = {};
  const finish = async (name) => {
    const began = performance.now();
    owner.judge(await owner.start(name).ended, AFTERMATH);
    spans[name] = performance.now() - began;
  };
  for (const name of ['send', 'wake', 'night']) await finish(name);

  while (tally.cuts < cuts && owner.defects.length === 0) {
    // What an earlier command acknowledged is then at stake too.
    if (random() < 0.3) await finish(random() < 0.5 ? 'wake' : 'send');
    const name = owner.choose();
    const { child, ended } = owner.start(name);
    const span = spans[name] ?? (name === 'run' ? 2 * spans.wake : spans.send);
    await Promise.race([ended, sleep((0.2 + random()) * span, undefined, { ref: false })]);
    for (const pid of child.exitCode === null ? freeze(child.pid) : []) signal(pid, 'SIGKILL');
    const result = await ended;
    owner.judge(result, AFTERMATH);
    excuseDeskWork(owner, disk.cut(tally.byKind));
    count(tally.byTarget, name);
    tally.midway += Number(result.isKilled);
    if (++tally.cuts % CUTS_PER_AUDIT === 0 || tally.cuts === cuts) await owner.settle(AFTERMATH);
  }
  return tally;
}
