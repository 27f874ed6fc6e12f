// The owner's copy of an agent that a fleet runs. It keeps the key, follows the remote, and holds the orders that have no
// receipt yet.

import { basename } from 'node:path';
import { listFolder, parseJson, readBytes, removeAll, writeWhole } from '../../base/files/files.ts';
import type { Signer } from '../../base/git/signing.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { Bifrost } from '../lanes/lanes.ts';
import { headTime, type Sealed } from '../lanes/note.ts';
import { type Taken, takenReader } from '../lanes/receipts.ts';
import { noteIn } from '../lanes/spool.ts';
import { requireDelegation } from '../remote/fleet-lease.ts';
import { DATABASE_URL, inDatabase } from './database.ts';
import type { Order } from './orders.ts';
import { ring } from './roster.ts';
import { type Enlisted, requireEnlisted, survey, WORKERS } from './survey.ts';

export type Waiting = Sealed & Order & { at: number };

export const addressOf = (home: Home) => ({ to: WORKERS, from: basename(home.state()) });

/** Oldest first. */
export function waitingOrders(home: Home): Waiting[] {
  const ids = listFolder(home.state('orders')).flatMap((name) => /^([\w-]+)\.json$/.exec(name)?.[1] ?? []);
  const all = ids.map((id) => {
    const body = `${readBytes(home.state('orders', `${id}.json`))}`;
    return { id, body, note: noteIn({ id, body }), at: Date.parse((parseJson(body) as { at: string })?.at) };
  });
  return all.sort((one, other) => one.at - other.at);
}

export function storeOrder(home: Home, { id, body }: Sealed): void {
  writeWhole(home.state('orders', `${id}.json`), body, { durable: true });
}

/** Lets go of the orders that this copy now has receipts for, and returns those. */
export function takeReceipts(home: Home): Taken[] {
  const rowOf = takenReader(home);
  const rows = waitingOrders(home).flatMap(({ id }) => rowOf(id) ?? []);
  for (const { id } of rows) removeAll(home.state('orders', `${id}.json`));
  return rows;
}

/** It never drops a commit or an edit of the owner's. */
export async function fastForward({ repository }: Home, tip: string): Promise<void> {
  if (await repository.isAncestor(tip)) return;
  repository.requireSettled();
  const merge = ['-c', 'maintenance.auto=false', 'merge', '--ff-only', '--quiet', tip];
  const { code, stderr } = await repository.git(merge, { accept: () => true });
  if (code !== 0)
    throw new Refusal(
      `This copy has edits or commits of its own, and cannot follow the fleet: ${oneLine(stderr, 300)}`,
      `No worker sees them. Set them aside with \`git stash -u\`, or with \`git branch mine\` and \`git reset --hard ${tip.slice(0, 12)}\`.`,
    );
}

export async function lookAtFleet(home: Home, signal: AbortSignal): Promise<Enlisted> {
  const { name, remote } = requireDelegation(home);
  return requireEnlisted(await survey(home, remote, signal), remote, name, home.signer?.publicKey ?? '');
}

/** Puts all that waits into this copy's lane. The caller holds the bifrost's lock. */
export function deliver(home: Home, signal: AbortSignal): Promise<void> {
  const lane = { ...addressOf(home), head: { at: headTime(home.now()) }, notes: waitingOrders(home) };
  return new Bifrost(home, requireDelegation(home).remote, { signal }).send(home.signer as Signer, [lane]);
}

/** Returns why no worker was called, if none was. */
export async function callWorker(home: Home): Promise<string | undefined> {
  const { name } = requireDelegation(home);
  const later = 'A worker finds it at its next look, within 15 minutes by default.';
  if (!home.runtime.env[DATABASE_URL]) return `${DATABASE_URL} is not set, so no worker was called. ${later}`;
  try {
    const isListed = await inDatabase(home.runtime, (session, now) => ring(session, name, now));
    return isListed ? undefined : `${name} is not in the roster, so it waits for \`selfsame fleet add ${name}\`.`;
  } catch (error) {
    return `${explain(error)} ${later}`;
  }
}
