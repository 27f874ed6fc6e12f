import type { EndRow, Usage } from '../budget/ledger.ts';

export type EngineEvent =
  /** `heard` is what was typed to it in a talk. */
  | { type: 'said' | 'heard'; text: string }
  /** `acts` marks a step that may change something outside the home. With an `id`, an `ended` may follow. */
  | { type: 'did'; tool: string; detail: string; acts?: boolean; id?: string }
  | { type: 'ended'; id: string; failed: boolean }
  /** The running total. */
  | { type: 'usage'; usage: Usage }
  /** Something that the owner should know although the wake may succeed. A `trouble` is also in `status`. */
  | { type: 'note' | 'trouble'; text: string };

export interface Ending {
  outcome: EndRow['outcome'];
  reason?: string;
  /** When a usage limit lifts. */
  until?: number;
  /** Allowing paid extra usage lifts it sooner. */
  isUnpaid?: boolean;
}
