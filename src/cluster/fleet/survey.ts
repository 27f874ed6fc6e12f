// What an agent's remote says: who holds the lease, where the home stands, and whether the owner has written.
import { setTimeout as sleep } from 'node:timers/promises';
import { isCommitSignedBy } from '../../base/git/signing.ts';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { laneRef } from '../lanes/lanes.ts';
import { digestOf } from '../lanes/note.ts';
import { type Terms, termsIn } from '../remote/fleet-lease.ts';
import { LEASE } from '../remote/origin.ts';
import { FETCH, Remote } from '../remote/remote.ts';

/** Whom the owner's lanes are addressed to. */
export const WORKERS = 'fleet';
const ANSWER_TIME = 20 * SECOND;
const FETCH_TIME = 10 * MINUTE;

export interface Survey {
  refs: Map<string, string>;
  /** The commit at the lease's ref, and its bytes. This copy has it, and all behind it. */
  lease: { id: string; raw: Buffer } | undefined;
  terms: (Terms & { tip: string }) | undefined;
}

export async function listRefs(home: Home, remote: string, signal?: AbortSignal): Promise<Map<string, string>> {
  const listing = await new Remote(home, remote, { signal, longest: ANSWER_TIME }).git(
    ['ls-remote'],
    [LEASE, 'refs/heads/*'],
  );
  return new Map(listing.split('\n').flatMap((line) => (line ? [line.split('\t').reverse() as [string, string]] : [])));
}

export async function survey(home: Home, remote: string, signal?: AbortSignal): Promise<Survey> {
  const read = (id: string) =>
    home.repository.objects([id]).then(
      ([raw]) => raw,
      () => undefined,
    );
  const fetch = () => new Remote(home, remote, { signal, longest: FETCH_TIME }).git(FETCH, [LEASE]);
  for (let tries = 1; ; tries++) {
    const refs = await listRefs(home, remote, signal);
    const id = refs.get(LEASE);
    if (!id) return { refs, lease: undefined, terms: undefined };
    const raw = (await read(id)) ?? (await fetch().then(() => read(id)));
    const terms = raw && termsIn(raw);
    // A listing may catch an atomic push between its two refs.
    const isSettled = !terms || refs.get(terms.branch) === terms.tip;
    if (raw && (isSettled || tries > 1)) return { refs, lease: { id, raw }, terms };
    if (tries >= 5) throw new Refusal(`${remote} keeps changing.`);
    await sleep(50);
  }
}

export type Enlisted = Survey & { lease: NonNullable<Survey['lease']>; terms: NonNullable<Survey['terms']> };

export class NotEnlisted extends Refusal {}

/** The lease's signature vouches for the history under it. */
export function requireEnlisted(found: Survey, remote: string, name: string, publicKey: string): Enlisted {
  const { lease, terms } = found;
  if (!lease || !terms)
    throw new NotEnlisted(
      `${remote} is not handed over to a fleet: a keeper has taken it back or claimed it, or it was replaced.`,
      `Run \`selfsame fleet add ${name}\` at its keeper, or \`selfsame fleet remove ${name}\`.`,
    );
  if (!isCommitSignedBy(publicKey, lease.raw))
    throw new NotEnlisted(`The lease at ${remote} is not signed with the key that is here for ${name}.`);
  if (terms.name !== name) throw new Refusal(`${remote} is in a fleet as ${terms.name}, and not as ${name}.`);
  return { ...found, lease, terms };
}

export function strayCommits(remote: string, name: string): Refusal {
  return new Refusal(
    `The branch at ${remote} was moved by someone who is no worker, and nothing of that is taken.`,
    `In your copy, \`selfsame fleet remove ${name}\` and \`selfsame sync\` show the commits.`,
  );
}

export function heldBy({ holder }: Terms, now: number): Terms['holder'] {
  return holder && Date.parse(holder.until) > now ? holder : null;
}

/** The senders of the owner's lanes, and a digest that changes with what is in them. */
export function lanesIn({ refs }: Survey): { senders: string[]; digest: string } {
  const prefix = laneRef({ to: WORKERS, from: '' });
  const lanes = [...refs].filter(([ref]) => ref.startsWith(prefix));
  return {
    senders: lanes.map(([ref]) => ref.slice(prefix.length)),
    digest: lanes.length > 0 ? digestOf(lanes.join()) : '',
  };
}
