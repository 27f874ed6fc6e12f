// A fleet's lease is a signed commit on top of the last one published. Its message holds the terms. It is on no branch,
// so renewing it adds nothing to the agent's history.

import * as z from 'zod/mini';
import { parseJson, writeWhole } from '../../base/files/files.ts';
import type { Signer } from '../../base/git/signing.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { instant } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { DELEGATION_FILE, type Delegation } from '../../kernel/home/role.ts';

const SUBJECT = 'Fleet lease';

const shape = z.object({
  name: z.string(),
  branch: z.string().check(z.regex(/^refs\/heads\/[^\s:]+$/)),
  /** Rises by one each time that a worker takes it. */
  epoch: z.int(),
  /** Null while nobody has it. */
  holder: z.nullable(z.object({ worker: z.string(), until: instant })),
  /** Stands for the owner's lanes as they were when all in them had been carried out. */
  lanes: z.string(),
  /** What the next worker needs of the state outside the home, by file name. */
  carried: z.record(z.string(), z.string()),
});

export type Terms = z.infer<typeof shape>;

/** Undefined for any other commit. `tip` is the one that it stands on. It does not check the signature. */
export function termsIn(commit: Buffer): (Terms & { tip: string }) | undefined {
  const [header = '', subject, body = ''] = commit.toString().split('\n\n');
  const [terms, tip] = [shape.safeParse(parseJson(body)).data, /^parent (\w+)$/m.exec(header)?.[1]];
  return subject === SUBJECT && terms && tip ? { ...terms, tip } : undefined;
}

/** Returns the commit. */
export async function storeTerms({ repository }: Home, signer: Signer, tip: string, terms: Terms) {
  const message = `${SUBJECT}\n\n${JSON.stringify(shape.parse(terms))}`;
  const content = { tree: `${tip}^{tree}`, parents: [tip], author: 'selfsame', message };
  return (await repository.storeCommit(content, signer)).commit;
}

/** From now on this copy writes only under a worker's lease. */
export function enlist(home: Home, delegation: Delegation): void {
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
