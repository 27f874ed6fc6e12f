import { restraintOn } from '../api/feature.ts';
import { type Judgement, kindNamed, type Trial } from '../api/kind.ts';
import { holdAll } from '../gate/review.ts';

/** What becomes of a wake's work as a whole: all is held under a restraint, and otherwise its kind decides. */
export async function judge(trial: Trial): Promise<Judgement> {
  const { tx, features, wake, verdict } = trial;
  const reason = restraintOn(tx.home, features, wake)?.reason;
  if (!reason) return (await kindNamed(features, wake.kind, wake.subject).judge?.(trial)) ?? { verdict };
  return { verdict: holdAll(verdict, reason) };
}
