import type { Assignment } from '../api/assignment.ts';
import type { Kind } from '../api/kind.ts';
import type { Purpose } from '../budget/ledger.ts';
import type { PlanUse } from '../budget/plan-windows.ts';

/** What a caller of `wake` asks for: a kind of wake, whose budget it draws on, and why. */
export interface Call {
  assignment?: Assignment;
  /** A slot that the caller holds already. If left out, `wake` takes one. */
  slot?: number;
  kind: Kind;
  purpose: Purpose;
  /** How the wake draws on the owner's subscription, if not as its purpose says. */
  planUse?: PlanUse;
  /** Why now, in words. */
  cause: string;
  /** The engines that this same call has found limited or logged out. */
  tried?: string[];
}
