import { kindNamed } from '../api/declared-kinds.ts';
import type { JudgeContext, Judgement } from '../api/kind.ts';
import { restraintOn } from '../api/restraint.ts';
import { holdAll } from '../gate/review.ts';

/**
 * Decides about a wake's work as a whole. Under a `Restraint` every file is held, and otherwise the wake's kind
 * decides.
 */
export async function judge(context: JudgeContext): Promise<Judgement> {
  const { tx, wake, verdict } = context;
  const reason = restraintOn(tx.home, wake)?.reason;
  if (!reason) return (await kindNamed(tx.home, wake.kind, wake.subject).judge?.(context)) ?? { verdict };
  return { verdict: holdAll(verdict, reason) };
}
