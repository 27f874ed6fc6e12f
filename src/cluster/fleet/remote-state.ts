// What an agent's remote says: who holds the lease, where the branch is, and whether the owner has sent orders.
import { setTimeout as sleep } from 'node:timers/promises';
import { isCommitSignedBy } from '../../base/git/signing.ts';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { laneRef } from '../lanes/lanes.ts';
import { digestOf } from '../lanes/note.ts';
import { type LeaseRecord, parseLeaseRecord } from '../remote/fleet-lease.ts';
import { LEASE } from '../remote/origin.ts';
import { FETCH, Remote } from '../remote/remote.ts';

/** The receiver's id in the address of the owner's lanes. */
export const WORKERS = 'fleet';
const ANSWER_TIME = 20 * SECOND;
const FETCH_TIME = 10 * MINUTE;

/**
 * The refs of an agent's remote and its lease, read together. The lease record is undefined unless a fleet runs the
 * agent.
 */
export interface RemoteState {
  refs: Map<string, string>;
  /** The commit at the lease ref, and its bytes. This copy has fetched the commit and its history. */
  lease: { id: string; raw: Buffer } | undefined;
  record: (LeaseRecord & { tip: string }) | undefined;
}

export async function listRefs(home: Home, remote: string, signal?: AbortSignal): Promise<Map<string, string>> {
  const listing = await new Remote(home, remote, { signal, longest: ANSWER_TIME }).git(
    ['ls-remote'],
    [LEASE, 'refs/heads/*'],
  );
  return new Map(listing.split('\n').flatMap((line) => (line ? [line.split('\t').reverse() as [string, string]] : [])));
}

export async function readRemoteState(home: Home, remote: string, signal?: AbortSignal): Promise<RemoteState> {
  const read = (id: string) =>
    home.repository.objects([id]).then(
      ([raw]) => raw,
      () => undefined,
    );
  const fetch = () => new Remote(home, remote, { signal, longest: FETCH_TIME }).git(FETCH, [LEASE]);
  for (let tries = 1; ; tries++) {
    const refs = await listRefs(home, remote, signal);
    const id = refs.get(LEASE);
    if (!id) return { refs, lease: undefined, record: undefined };
    const raw = (await read(id)) ?? (await fetch().then(() => read(id)));
    const record = raw && parseLeaseRecord(raw);
    // A listing may catch an atomic push between its two refs.
    const isSettled = !record || refs.get(record.branch) === record.tip;
    if (raw && (isSettled || tries > 1)) return { refs, lease: { id, raw }, record };
    if (tries >= 5) throw new Refusal(`${remote} keeps changing.`);
    await sleep(50);
  }
}

/** A `RemoteState` whose lease is known to be a fleet's, signed with the agent's key. */
export type FleetRemoteState = RemoteState & {
  lease: NonNullable<RemoteState['lease']>;
  record: NonNullable<RemoteState['record']>;
};

export class NotInFleet extends Refusal {}

/**
 * Refuses unless the lease is a fleet's, for this name, and signed with this key. That signature vouches for the
 * history under the lease.
 */
export function requireFleetLease(
  found: RemoteState,
  remote: string,
  name: string,
  publicKey: string,
): FleetRemoteState {
  const { lease, record } = found;
  if (!lease || !record)
    throw new NotInFleet(
      `${remote} is not handed over to a fleet: a keeper has taken it back or claimed it, or it was replaced.`,
      `Run \`selfsame fleet add ${name}\` at its keeper, or \`selfsame fleet remove ${name}\`.`,
    );
  if (!isCommitSignedBy(publicKey, lease.raw))
    throw new NotInFleet(`The lease at ${remote} is not signed with the key that is here for ${name}.`);
  if (record.name !== name) throw new Refusal(`${remote} is in a fleet as ${record.name}, and not as ${name}.`);
  return { ...found, lease, record };
}

export function strayCommits(remote: string, name: string): Refusal {
  return new Refusal(
    `The branch at ${remote} was moved by someone other than a worker, and those commits are ignored.`,
    `In your copy, \`selfsame fleet remove ${name}\` and \`selfsame sync\` show the commits.`,
  );
}

export function currentHolder({ holder }: LeaseRecord, now: number): LeaseRecord['holder'] {
  return holder && Date.parse(holder.until) > now ? holder : null;
}

/** The senders of the owner's lanes, and a digest that changes with what is in them. */
export function lanesIn({ refs }: RemoteState): { senders: string[]; digest: string } {
  const prefix = laneRef({ to: WORKERS, from: '' });
  const lanes = [...refs].filter(([ref]) => ref.startsWith(prefix));
  return {
    senders: lanes.map(([ref]) => ref.slice(prefix.length)),
    digest: lanes.length > 0 ? digestOf(lanes.join()) : '',
  };
}
