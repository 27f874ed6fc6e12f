import type { Assignment } from '../../kernel/api/assignment.ts';
import type { Kind } from '../../kernel/api/kind.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import type { Purpose } from '../../kernel/budget/ledger.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { WakeResult } from '../../kernel/wake/wake.ts';

/** What runs in place of the chain of work wakes. */
export interface ScheduleOverride {
  kind: Kind;
  assignment: Assignment;
  /** When the next is due, and why; or why none is. If left out, it is scheduled as work is. */
  next?: { at: number | null; cause: string };
  wake(context: JobContext, purpose: Purpose, cause: string): Promise<WakeResult>;
}

export const SCHEDULE_OVERRIDES = new ExtensionPoint<(home: Home) => ScheduleOverride | undefined>(
  'saying what runs in place of work wakes',
);

/** An error here reaches the caller, since a work wake must not run in a home that has none. */
export function scheduleOverrideOf(home: Home): ScheduleOverride | undefined {
  return SCHEDULE_OVERRIDES.values(home)
    .map((overrideFor) => overrideFor(home))
    .find(Boolean);
}
