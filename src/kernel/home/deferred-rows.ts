// Some things happen whether or not the home can be written, as when a wake pays for something while the owner is in the
// middle of a rebase. Their rows wait outside the home, and the next transaction commits them before anything else.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { listFolder, readJson, removeAll, writeWhole } from '../../base/files/files.ts';
import type { Home } from './home.ts';

const FOLDER = 'deferred-rows';

/**
 * Saves a row to be appended to `path` later. The row gets an id, so that a crash just after its commit does not append
 * it twice.
 */
export function deferRow(home: Home, path: string, row: object): void {
  const deferred = randomUUID();
  const line = JSON.stringify({ ...row, deferred });
  writeWhole(home.state(FOLDER, `${deferred}.json`), JSON.stringify({ path, line }), { durable: true });
}

export interface DeferredRow {
  path: string;
  line: string;
}

/** Has `commit` store the rows that wait, if there are any, and then forgets them. */
export async function flushDeferredRows(home: Home, commit: (rows: DeferredRow[]) => Promise<unknown>): Promise<void> {
  const folder = home.state(FOLDER);
  const files = listFolder(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => join(folder, name));
  if (files.length === 0) return;
  await commit(files.flatMap((file) => readJson<DeferredRow>(file) ?? []));
  for (const file of files) removeAll(file);
}
