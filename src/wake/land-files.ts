import type { Desk } from '../gate/desk.ts';
import { type HeldChange, keepHolds } from '../gate/held.ts';
import { inLandingOrder, reconcile } from '../gate/reconcile.ts';
import { groupHolds, type Verdict } from '../gate/review.ts';
import type { Rule } from '../gate/rules.ts';
import { errorCode, explain, isDiskFull } from '../home/refusal.ts';
import type { Transaction } from '../home/transaction.ts';

/** Something on the desk defeated the gate. Trying again would only fail again. */
export class UnreadableDesk extends Error {}

/** A full disk can be mended, so that landing waits. Any other fault is put down to the desk. */
export function blameDesk(error: unknown): never {
  const isFull = isDiskFull(error) || errorCode(error) === 'EFBIG' || /No space left/.test(explain(error));
  throw isFull ? error : new UnreadableDesk(explain(error));
}

/** Puts what passed the gate into the transaction, and keeps the rest as held changes. */
export async function landFiles(
  tx: Transaction,
  desk: Desk,
  verdict: Verdict,
  rules: Rule[],
  id: string,
): Promise<{ landed: string[]; held: HeldChange[] }> {
  const holds = [...verdict.held];
  const landed: string[] = [];
  for (const change of inLandingOrder(verdict.passed)) {
    const reason = await reconcile(tx, change, rules);
    if (reason) holds.push({ path: change.path, reason, files: [change.file], outside: false });
    else landed.push(change.path);
  }
  return { landed, held: keepHolds(tx, desk, groupHolds(holds), id) };
}
