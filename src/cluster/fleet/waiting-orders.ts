// What the owner's copy does while a fleet runs the agent: it follows the remote, and keeps each order until that has a
// receipt.

import { basename } from 'node:path';
import { listFolder, parseJson, readBytes, removeAll, writeWhole } from '../../base/files/files.ts';
import type { Signer } from '../../base/git/signing.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { Bifrost } from '../lanes/lanes.ts';
import { headTime, type SealedNote } from '../lanes/note.ts';
import { type TakenNote, takenReader } from '../lanes/receipts.ts';
import { noteIn } from '../lanes/spool.ts';
import { requireDelegation } from '../remote/fleet-lease.ts';
import { requestVisit } from './agents-table.ts';
import { DATABASE_URL, inDatabase } from './database.ts';
import type { Order } from './orders.ts';
import { type FleetRemoteState, readRemoteState, requireFleetLease, WORKERS } from './remote-state.ts';

/** An order that the owner's copy has stored, and that has no receipt yet. */
export type WaitingOrder = SealedNote & Order & { at: number };

export const addressOf = (home: Home) => ({ to: WORKERS, from: basename(home.state()) });

/** Oldest first. */
export function waitingOrders(home: Home): WaitingOrder[] {
  const ids = listFolder(home.state('orders')).flatMap((name) => /^([\w-]+)\.json$/.exec(name)?.[1] ?? []);
  const all = ids.map((id) => {
    const body = `${readBytes(home.state('orders', `${id}.json`))}`;
    return { id, body, note: noteIn({ id, body }), at: Date.parse((parseJson(body) as { at: string })?.at) };
  });
  return all.sort((one, other) => one.at - other.at);
}

export function storeOrder(home: Home, { id, body }: SealedNote): void {
  writeWhole(home.state('orders', `${id}.json`), body, { durable: true });
}

/** Removes the stored orders whose receipts have arrived in this copy, and returns those receipts. */
export function takeReceipts(home: Home): TakenNote[] {
  const rowOf = takenReader(home);
  const rows = waitingOrders(home).flatMap(({ id }) => rowOf(id) ?? []);
  for (const { id } of rows) removeAll(home.state('orders', `${id}.json`));
  return rows;
}

/** Fast-forwards the copy to `tip`. Refuses if that would drop a commit or an edit of the owner's. */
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

export async function readFleetState(home: Home, signal: AbortSignal): Promise<FleetRemoteState> {
  const { name, remote } = requireDelegation(home);
  return requireFleetLease(await readRemoteState(home, remote, signal), remote, name, home.signer?.publicKey ?? '');
}

/** Pushes every waiting order to this copy's lane. The caller holds the bifrost's lock. */
export function deliver(home: Home, signal: AbortSignal): Promise<void> {
  const lane = { ...addressOf(home), head: { at: headTime(home.now()) }, notes: waitingOrders(home) };
  return new Bifrost(home, requireDelegation(home).remote, { signal }).send(home.signer as Signer, [lane]);
}

/** Asks the database for a visit now. Returns the reason if that could not be done. */
export async function requestWorker(home: Home): Promise<string | undefined> {
  const { name } = requireDelegation(home);
  const later = 'A worker finds it at its next look, within 15 minutes by default.';
  if (!home.runtime.env[DATABASE_URL]) return `${DATABASE_URL} is not set, so no worker was called. ${later}`;
  try {
    const isListed = await inDatabase(home.runtime, (session, now) => requestVisit(session, name, now));
    return isListed ? undefined : `${name} is not in the roster, so it waits for \`selfsame fleet add ${name}\`.`;
  } catch (error) {
    return `${explain(error)} ${later}`;
  }
}
