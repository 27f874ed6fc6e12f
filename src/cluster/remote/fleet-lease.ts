// A fleet's lease is a signed commit on top of the last published commit, with a `LeaseRecord` as its message. The
// commit is on no branch, so renewing the lease adds nothing to the agent's history.

import * as v from 'valibot';
import { parseJson, writeWhole } from '../../base/files/files.ts';
import { dictionary, integer, readShape } from '../../base/files/shapes.ts';
import type { Signer } from '../../base/git/signing.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { instant } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { DELEGATION_FILE, type Delegation } from '../../kernel/home/role.ts';

const SUBJECT = 'Fleet lease';

const shape = v.object({
  name: v.string(),
  branch: v.pipe(v.string(), v.regex(/^refs\/heads\/[^\s:]+$/)),
  /** Rises by one each time that a worker takes the lease. */
  epoch: integer,
  /** Null while no worker holds the lease. */
  holder: v.nullable(v.object({ worker: v.string(), until: instant })),
  /** The digest of the owner's lanes at the time when every order in them had been carried out. */
  lanes: v.string(),
  /** What the next worker needs of the state outside the home, by file name. */
  carried: dictionary(v.string()),
});

/**
 * The content of a fleet's lease: which worker may write the home, until when, and what the next worker must know.
 * `WorkerLease` writes a new record with every push.
 */
export type LeaseRecord = v.InferOutput<typeof shape>;

/**
 * Reads the record in a lease commit, without checking the signature. `tip` is that commit's parent. Undefined for any
 * other commit.
 */
export function parseLeaseRecord(commit: Buffer): (LeaseRecord & { tip: string }) | undefined {
  const [header = '', subject, body = ''] = commit.toString().split('\n\n');
  const record = readShape(shape, parseJson(body));
  const tip = /^parent (\w+)$/m.exec(header)?.[1];
  return subject === SUBJECT && record && tip ? { ...record, tip } : undefined;
}

/** Makes a signed lease commit on top of `tip`, and returns its id. */
export async function storeLeaseRecord({ repository }: Home, signer: Signer, tip: string, record: LeaseRecord) {
  const message = `${SUBJECT}\n\n${JSON.stringify(v.parse(shape, record))}`;
  const content = { tree: `${tip}^{tree}`, parents: [tip], author: 'selfsame', message };
  return (await repository.storeCommit(content, signer)).commit;
}

/** From now on this copy writes only under a worker's lease. */
export function markDelegated(home: Home, delegation: Delegation): void {
  writeWhole(home.state(DELEGATION_FILE), JSON.stringify(delegation), { durable: true });
}

/** Undefined unless this is the owner's copy of an agent that a fleet runs. */
export function delegationOf({ role }: Home): Delegation | undefined {
  return role.kind === 'delegated' ? role.delegation : undefined;
}

export function requireDelegation(home: Home): Delegation {
  const delegation = delegationOf(home);
  if (!delegation) throw new Refusal('No fleet runs this agent any more.', 'Run the command again.');
  return delegation;
}
