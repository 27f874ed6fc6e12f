// Some things happen whether or not the home can be written, as when a wake pays for something while the owner is in the
// middle of a rebase. Their rows wait outside the home, and the next transaction commits them before anything else.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { listFolder, readJson, removeAll, writeWhole } from '../../base/files/files.ts';
import type { Home } from './home.ts';
import type { Transaction } from './transaction.ts';

const FOLDER = 'deferred-rows';

/** The row gets an id, by which it is known to be in `path` already if a crash comes just after its commit. */
export function deferRow(home: Home, path: string, row: object): void {
  const deferred = randomUUID();
  const line = JSON.stringify({ ...row, deferred });
  writeWhole(home.state(FOLDER, `${deferred}.json`), JSON.stringify({ path, line }), { durable: true });
}

export async function commitDeferredRows(tx: Transaction): Promise<void> {
  const folder = tx.home.state(FOLDER);
  const files = listFolder(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => join(folder, name));
  if (files.length === 0) return;
  for (const { path, line } of files.flatMap((file) => readJson<{ path: string; line: string }>(file) ?? []))
    if (!tx.text(path)?.includes(line)) tx.append(path, `${line}\n`);
  await tx.commit('Record what happened while nothing could be committed', 'selfsame');
  for (const file of files) removeAll(file);
}
