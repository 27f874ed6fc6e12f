import type { Assignment } from '../api/assignment.ts';
import type { Kind } from '../api/kind.ts';
import type { Purpose } from '../budget/ledger.ts';
import type { PlanUse } from '../budget/plan-windows.ts';

/** What a caller of `wake` asks for: a kind of wake, whose budget it draws on, and why. */
export interface Call {
  assignment?: Assignment;
  /** The caller holds this slot already. */
  slot?: number;
  kind: Kind;
  purpose: Purpose;
  /** How it draws on a plan, if not as its purpose says. */
  planUse?: PlanUse;
  /** Why now, in words. */
  cause: string;
  /** The engines that this same call has found limited or logged out. */
  tried?: string[];
}
