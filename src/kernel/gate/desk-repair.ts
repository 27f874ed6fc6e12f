// Nothing on a desk is synced to disk. After a power cut any file there may be missing, cut short or full of zeros, and
// the gate would take that for the work of the wake.
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { lookAt, readBytes, removeAll, writeWhole } from '../../base/files/files.ts';
import { type Blob, MODES, readBlob, writeObstacle } from '../../base/git/blob.ts';
import { identify } from '../../base/system/processes.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import type { Home } from '../home/home.ts';
import type { Desk } from './desk.ts';

/** Differs each time that the machine starts. On Linux a process's identity begins with the kernel's boot id. */
function bootName(): string {
  return (process.platform === 'linux' ? identify(process.pid)?.started.split(' ')[0] : identify(1)?.started) ?? '';
}

const markOf = (desk: Desk) => `${desk.root}.boot`;

function hasRestarted(desk: Desk): boolean {
  return readBytes(markOf(desk))?.toString() !== bootName();
}

/** Builds the desk's index afresh, comparing each file by its content, since a damaged one may keep its size and time. */
async function rebuildIndex({ tree }: Desk, commit: string): Promise<void> {
  tree.forget();
  await tree.update(async () => {
    await tree.git(['read-tree', commit]);
    await tree.refresh();
    return commit;
  });
}

/** How many bytes come before the zeros that a file system leaves where text never reached the disk. */
function writtenLength({ bytes }: Blob): number {
  const zero = bytes.indexOf(0);
  return zero >= 0 && bytes.subarray(zero).every((byte) => byte === 0) ? zero : bytes.length;
}

function isTornFrom(blob: Blob | undefined, before: Blob | undefined): boolean {
  if (!blob) return true;
  if (!before) return writtenLength(blob) === 0;
  const length = blob.bytes.findLastIndex((byte) => byte !== 0) + 1;
  return !blob.bytes.equals(before.bytes) && before.bytes.subarray(0, length).equals(blob.bytes.subarray(0, length));
}

/** Returns the files that were put back as the wake had found them. */
async function putBackTornFiles(home: Home, desk: Desk): Promise<string[]> {
  const limit = home.settings['limits.file'];
  const files = (await desk.scan()).filter(({ kind, size }) => kind !== 'repository' && size <= limit);
  const originals = await home.repository.blobs(files.map(({ before }) => before));
  const torn = files.filter(({ path, kind }, at) => {
    const full = join(desk.root, path);
    if (kind === 'gone') return !writeObstacle(desk.root, path, () => false) && !lookAt(full);
    const blob = readBlob(full);
    if (!blob || blob.mode === MODES.link) return false;
    if (isTornFrom(blob, originals[at])) return true;
    if (writtenLength(blob) < blob.bytes.length) truncateSync(full, writtenLength(blob));
    return false;
  });
  for (const { path } of torn) removeAll(join(desk.root, path));
  const tracked = torn.filter(({ before }) => before).map(({ path }) => `${path}\0`);
  if (tracked.length > 0) await desk.tree.git(['checkout-index', '-z', '--stdin'], tracked.join(''));
  return torn.map(({ path }) => oneLine(path, 60));
}

/** Makes the desk of a wake that began from `base` fit for the gate. Returns notes for that wake's record. */
export async function repairDesk(home: Home, desk: Desk, base: string): Promise<string[]> {
  const isSuspect = hasRestarted(desk);
  if (!lookAt(desk.root)?.isDirectory() || (desk.tree.commit && !isSuspect)) return [];
  await rebuildIndex(desk, base);
  const torn = isSuspect ? await putBackTornFiles(home, desk) : [];
  const note = `The machine went down during this wake. These were missing or cut short, and stay as they were: ${nameSome(torn, 10)}.`;
  return torn.length > 0 ? [note] : [];
}

/**
 * Checks a desk's files once after each restart of the machine. Call it when no wake is left to land there. The next
 * wake then gets a fresh copy of every damaged file.
 */
export async function recheckDesk(desk: Desk): Promise<void> {
  if (!hasRestarted(desk)) return;
  const { commit } = desk.tree;
  // A desk that has no index is laid from nothing.
  if (commit) await rebuildIndex(desk, commit).catch(() => desk.tree.forget());
  writeWhole(markOf(desk), bootName());
}
