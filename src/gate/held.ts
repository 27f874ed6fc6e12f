import { copyFileSync, linkSync, mkdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Blob, fingerprint, MODES, type Mode, readBlob, textBlob } from '../home/blob.ts';
import { readDocument, textField, writeDocument } from '../home/document.ts';
import { listFolder, lookAt, openUp, readJson, removeAll, writeWhole } from '../home/files.ts';
import { blobId } from '../home/git.ts';
import type { Files, Home } from '../home/home.ts';
import { MB } from '../home/quantity.ts';
import type { Difference, Entry } from '../home/repository.ts';
import { oneLine } from '../home/text.ts';
import { addDays, iso } from '../home/time.ts';
import type { Transaction } from '../home/transaction.ts';
import type { Touched } from '../home/work-tree.ts';
import type { Desk } from './desk.ts';
import type { Hold } from './review.ts';

/** `held/ID.md` or `proposals/ID.md`. Its content is in `ID/` beside that, or outside the home when it may not enter git. */
export interface HeldChange {
  id: string;
  path: string;
  reason: string;
  wake: string;
  at: string;
  kept: 'home' | 'outside' | 'nowhere';
  bytes: number;
  /** Why no fold may decide this proposal. */
  ownersOnly?: string;
}

/** A line of the `files.json` beside the content. */
export interface HeldFile {
  path: string;
  before: Entry;
  kind: Touched['kind'];
  mode?: Mode;
}

const OUTSIDE_LIMIT = 1024 * MB;

export function isProposal({ id }: Pick<HeldChange, 'id'>): boolean {
  return id.startsWith('P-');
}

function placeOf(id: string): string {
  return `${isProposal({ id }) ? 'proposals' : 'held'}/${id}`;
}

/** Proposals are among them. */
export function listHeld(files: Files): HeldChange[] {
  const changes = [...files.list('held'), ...files.list('proposals')].flatMap((name): HeldChange[] => {
    const id = /^([HP]-[0-9a-f]{6})\.md$/.exec(name)?.[1];
    if (!id) return [];
    const { fields, body } = readDocument(files.text(`${placeOf(id)}.md`) ?? '');
    const [path = '?', wake = '?', at = ''] = ['path', 'wake', 'at'].map((field) => textField(fields, field));
    const kept = fields.kept === 'home' || fields.kept === 'outside' ? fields.kept : 'nowhere';
    return [
      {
        id,
        path,
        reason: body,
        wake,
        at,
        kept,
        bytes: Number(fields.bytes) || 0,
        ownersOnly: textField(fields, 'ownersOnly'),
      },
    ];
  });
  return changes.sort((one, other) => one.at.localeCompare(other.at));
}

/** Undefined where this machine does not have it. */
export function contentFolder(home: Home, { id, kept }: HeldChange): string | undefined {
  const folder = kept === 'home' ? home.path(placeOf(id)) : home.findInState('held', id);
  return folder && lookAt(folder) ? folder : undefined;
}

/** In the home, content is stored by number: under its own name, a held `CLAUDE.md` would still be obeyed. */
export function contentPath(folder: string, change: HeldChange, file: HeldFile, index: number): string {
  return change.kept === 'home' ? join(folder, `${index + 1}.held`) : join(folder, 'files', file.path);
}

export function heldFiles(folder: string): HeldFile[] {
  return readJson<HeldFile[]>(join(folder, 'files.json')) ?? [];
}

export function heldBlob(path: string, file: HeldFile): Blob | undefined {
  const blob = readBlob(path);
  return blob && { mode: file.mode ?? blob.mode, bytes: blob.bytes };
}

function weigh(path: string): number {
  const stats = lookAt(path);
  return stats?.isDirectory()
    ? listFolder(path).reduce((sum, name) => sum + weigh(join(path, name)), 0)
    : (stats?.size ?? 0);
}

/** Hard links cost nothing and leave the desk whole, so that a landing cut short can start again. */
function mirror(from: string, to: string): void {
  const stats = lookAt(from);
  mkdirSync(dirname(to), { recursive: true });
  if (stats?.isDirectory()) for (const name of listFolder(from)) mirror(join(from, name), join(to, name));
  else if (stats?.isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), to);
  else if (stats?.isFile()) {
    try {
      linkSync(from, to);
    } catch {
      copyFileSync(from, to);
    }
  }
}

function keepOutside(home: Home, desk: Desk, id: string, files: Touched[]): void {
  const folder = home.state('held', id);
  removeAll(folder);
  for (const { path, kind } of files) if (kind !== 'gone') mirror(join(desk.root, path), join(folder, 'files', path));
  const listing: HeldFile[] = files.map(({ path, before, kind }) => ({ path, before, kind }));
  writeWhole(join(folder, 'files.json'), JSON.stringify(listing));
}

function keepInHome(tx: Transaction, desk: Desk, id: string, files: Touched[]): void {
  const listing = files.map((file, index): HeldFile => {
    const { blob } = desk.tree.read(file);
    if (blob) tx.put(`${placeOf(id)}/${index + 1}.held`, { mode: MODES.file, bytes: blob.bytes });
    return { path: file.path, before: file.before, kind: file.kind, mode: blob?.mode };
  });
  tx.put(`${placeOf(id)}/files.json`, textBlob(`${JSON.stringify(listing, null, 2)}\n`));
}

/** The id follows from the content, so an agent that makes the same change in every wake leaves one held change. */
function heldId(desk: Desk, hold: Hold, wake: string, limit: number): string {
  const isSmall = (file: Touched) => file.kind !== 'repository' && file.size <= limit;
  const parts = hold.files.map((file) => [file.path, isSmall(file) ? fingerprint(desk.tree.read(file).blob) : wake]);
  return `${hold.isProposal ? 'P' : 'H'}-${blobId(Buffer.from(JSON.stringify(parts))).slice(0, 6)}`;
}

/** Stores each hold for the owner to apply or drop. */
export function keepHolds(tx: Transaction, desk: Desk, holds: Hold[], wake: string): HeldChange[] {
  if (holds.length === 0) return [];
  const { home } = tx;
  const secrets = home.secrets();
  const outside = listHeld(tx).filter((change) => change.kept === 'outside');
  let room = outside.reduce((left, change) => left - change.bytes, OUTSIDE_LIMIT);
  return holds.map((hold) => {
    // Git never looked inside these, so nothing has made sure that they can be read.
    for (const { kind, path } of hold.files) if (kind === 'repository') openUp(join(desk.root, path));
    const id = heldId(desk, hold, wake, home.settings['limits.file']);
    const bytes = hold.files.reduce(
      (sum, file) => sum + (file.kind === 'repository' ? weigh(join(desk.root, file.path)) : file.size),
      0,
    );
    const kept = !hold.outside ? 'home' : bytes <= room ? 'outside' : 'nowhere';
    if (kept === 'home') keepInHome(tx, desk, id, hold.files);
    if (kept === 'outside') {
      keepOutside(home, desk, id, hold.files);
      room -= bytes;
    }
    const lost = kept === 'nowhere' ? '; it was not kept, since held changes outside the home are limited to 1 GB' : '';
    const reason = oneLine(secrets.redact(hold.reason), 600) + lost;
    const fields = { path: oneLine(secrets.redact(hold.path), 300), wake, at: iso(home.now()), kept, bytes } as const;
    tx.write(`${placeOf(id)}.md`, writeDocument(fields, reason));
    return { id, reason, ...fields };
  });
}

/** The same for a change that was made on no desk here. Returns its id. */
export function holdChange(
  tx: Transaction,
  { path, base, after }: { path: string; base: Entry; after: Blob | undefined },
  {
    isProposal,
    reason,
    wake,
    ownersOnly,
  }: Pick<HeldChange, 'reason' | 'wake' | 'ownersOnly'> & { isProposal: boolean },
): string {
  const digest = blobId(Buffer.from(JSON.stringify([[path, fingerprint(after)]])));
  const listing: HeldFile[] = [{ path, before: base, kind: after ? 'file' : 'gone', mode: after?.mode }];
  // The sender chooses the content, and must not be able to put it in the place of one that the owner has read.
  const ids = Array.from({ length: 35 }, (_, at) => `${isProposal ? 'P' : 'H'}-${digest.slice(at, at + 6)}`);
  const isSame = (id: string) =>
    heldFiles(tx.home.path(placeOf(id)))[0]?.path === path &&
    `${tx.blob(`${placeOf(id)}/1.held`)?.bytes}` === `${after?.bytes}`;
  const id = ids.find((each) => tx.text(`${placeOf(each)}.md`) === undefined || isSame(each)) as string;
  if (tx.text(`${placeOf(id)}.md`) !== undefined) return id;
  if (after) tx.put(`${placeOf(id)}/1.held`, { mode: MODES.file, bytes: after.bytes });
  tx.put(`${placeOf(id)}/files.json`, textBlob(`${JSON.stringify(listing, null, 2)}\n`));
  const fields = {
    path: oneLine(path, 300),
    wake,
    at: iso(tx.home.now()),
    kept: 'home',
    bytes: after?.bytes.length ?? 0,
    ownersOnly,
  };
  tx.write(`${placeOf(id)}.md`, writeDocument(fields, reason));
  return id;
}

export function reserveForOwner(tx: Transaction, { id, reason, ...fields }: HeldChange, ownersOnly: string): void {
  if (isProposal({ id })) tx.write(`${placeOf(id)}.md`, writeDocument({ ...fields, ownersOnly }, reason));
}

const DECISIONS = 'proposals/decided';

export function recordDecision(tx: Transaction, held: HeldChange, decision: string): void {
  const date = tx.home.today();
  const line = `- ${date}: ${held.id}, a change to ${held.path} from wake ${held.wake}, was ${decision}\n`;
  if (isProposal(held)) tx.append(`${DECISIONS}/${date}.md`, line, `# Decided on ${date}\n\n`);
}

/** Brings back the proposals that a commit decided. Returns what to tell the owner. */
export async function reopenProposals(tx: Transaction, differences: Difference[]): Promise<string[]> {
  const gone = differences.filter(({ path, after }) => path.startsWith('proposals/P-') && !after);
  const blobs = await tx.home.repository.blobs(gone.map(({ before }) => before));
  for (const [at, { path }] of gone.entries()) tx.put(path, blobs[at]);
  const open = listHeld(tx).filter(({ id }) => gone.some(({ path }) => path === `${placeOf(id)}.md`));
  for (const held of open) recordDecision(tx, held, 'opened again, since the owner undid the wake that decided it.');
  return open.map(({ id }) => `${id}, which it had decided, is open again.`);
}

/** The last few of this week. */
export function recentDecisions(home: Home): string[] {
  const names = home.list(DECISIONS).filter((name) => name >= addDays(home.today(), -7));
  return names.flatMap((name) => home.text(`${DECISIONS}/${name}`)?.match(/^- .*/gm) ?? []).slice(-5);
}

export function removeHeld(tx: Transaction, { id }: Pick<HeldChange, 'id'>): void {
  for (const name of tx.list(placeOf(id))) tx.remove(`${placeOf(id)}/${name}`);
  tx.remove(`${placeOf(id)}.md`);
}

/** Commits the transaction without the held change. Content outside the home goes only once that is safe. */
export async function settleHeld(tx: Transaction, changes: HeldChange[], message: string): Promise<void> {
  for (const change of changes) removeHeld(tx, change);
  await tx.commit(message);
  for (const { id } of changes) removeAll(tx.home.state('held', id));
}
