// A held change's id follows from its content, so an agent that makes the same change in every wake leaves only one.
import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lookAt } from '../../base/files/files.ts';
import { fingerprint, MODES, readBlob } from '../../base/git/blob.ts';
import { blobId } from '../../base/git/git.ts';
import { MB } from '../../base/text/quantity.ts';

/** Each path of a change, with the fingerprint of what it would hold. */
export type Content = [path: string, fingerprint: string | null][];

const digestOf = (value: unknown) => blobId(Buffer.from(JSON.stringify(value)));

/** As `fingerprint`, for a file that may be too big to read at once, or a folder with all that is in it. */
export function fingerprintAt(path: string): string | null {
  const stats = lookAt(path);
  if (stats?.isDirectory()) {
    const inside = listFolder(path).map((name) => [name, fingerprintAt(join(path, name))]);
    const files = inside.filter(([, print]) => print);
    return files.length > 0 ? digestOf(files) : null;
  }
  if (!stats?.isFile() || stats.size <= MB) return fingerprint(readBlob(path));
  const hash = createHash('sha1').update(`blob ${stats.size}\0`);
  const piece = Buffer.alloc(MB);
  const file = openSync(path, 'r');
  try {
    for (let size = readSync(file, piece); size > 0; size = readSync(file, piece)) hash.update(piece.subarray(0, size));
  } finally {
    closeSync(file);
  }
  return `${stats.mode & 0o100 ? MODES.program : MODES.file} ${hash.digest('hex')}`;
}

/**
 * The first id for this content that `canHave` accepts. Ids are short enough to type, so two contents can hash to the
 * same one.
 */
export function chooseId(isProposal: boolean, content: Content, canHave: (id: string) => boolean): string {
  for (let digest = digestOf(content); ; digest = digestOf(digest)) {
    const id = `${isProposal ? 'P' : 'H'}-${digest.slice(0, 6)}`;
    if (canHave(id)) return id;
  }
}
