import type { Assignment } from '../../kernel/api/assignment.ts';
import type { Kind } from '../../kernel/api/kind.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import type { Purpose } from '../../kernel/budget/ledger.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { WakeResult } from '../../kernel/wake/wake.ts';

/**
 * A kind of wake that a feature runs in place of the chain of work wakes, as the life feature runs its days. The
 * scheduler plans with the override's `kind` and `next`, and calls its `wake` where it would have started a work wake.
 */
export interface ScheduleOverride {
  kind: Kind;
  assignment: Assignment;
  /**
   * When the next wake is due and why, or null and why none is. If left out, the wake is scheduled as a work wake would
   * be.
   */
  next?: { at: number | null; cause: string };
  wake(context: JobContext, purpose: Purpose, cause: string): Promise<WakeResult>;
}

export const SCHEDULE_OVERRIDES = new ExtensionPoint<(home: Home) => ScheduleOverride | undefined>(
  'saying what runs in place of work wakes',
);

/**
 * The override in force, if any. A feature's error reaches the caller, since a home that is not meant to have work
 * wakes must not fall back on one.
 */
export function scheduleOverrideOf(home: Home): ScheduleOverride | undefined {
  return SCHEDULE_OVERRIDES.values(home)
    .map((overrideFor) => overrideFor(home))
    .find(Boolean);
}
