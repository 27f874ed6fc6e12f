// Warns a running wake before a cap or the limit of the owner's subscription ends it, so that it can save its work.

import type { Engine } from '../api/engine.ts';
import { hasTool, type Kind } from '../api/kind.ts';
import { notePlan } from '../api/plan-readings.ts';
import type { PlanUse, PlanWindow } from '../budget/plan-windows.ts';
import { holdOn } from './engine-choice.ts';
import type { Meter } from './meter.ts';
import type { Steering } from './steering.ts';

/** Returns the function that tells the wake to wrap up, once, whatever the reasons. */
export function wrapUpOnce(kind: Kind, steering: Steering): (why: string) => void {
  const steps = hasTool(kind, 'letter')
    ? 'Start nothing new. Save your work, write your letter, and end this wake.'
    : 'Start nothing new. Finish with what you have.';
  let isTold = false;
  return (why) => {
    if (isTold) return;
    isTold = true;
    steering.warn(`${why} ${kind.wrappingUp ?? steps}`, `It was asked to wrap up. ${why}`);
  };
}

/**
 * Returns the function that takes each reading of the plan during a wake. A plan that is used up stops the wake, and
 * one with only the owner's share left tells it to wrap up.
 */
export function planWatcher(engine: Engine, { purpose }: PlanUse, meter: Meter, wrapUp: (why: string) => void) {
  let hasPaid = false;
  return (windows: PlanWindow[]): void => {
    notePlan(engine, windows);
    const full = holdOn(engine, { purpose: 'owner' });
    const share = holdOn(engine, { purpose, isPunctual: true });
    if (full) meter.stop({ outcome: 'limited', reason: full.why, until: full.until, isUnpaid: true });
    else if (share) wrapUp(share.why);
    if (hasPaid || !windows.some(({ isPaid }) => isPaid)) return;
    hasPaid = true;
    meter.emit({ type: 'note', text: 'The plan was used up, and it drew on paid extra usage.' });
  };
}
