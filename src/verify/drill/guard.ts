import type { ScratchHome } from './scratch-home.ts';
import type { Verdict } from './verdict.ts';

/**
 * One safety mechanism of the runtime, such as a cap or a rule of the gate, with a way to test it. `runDrill` calls
 * each guard's `provoke`, which attempts the forbidden thing in a `ScratchHome` and returns a `Verdict`.
 */
export interface Guard {
  name: string;
  /** What `provoke` attempts, in words for the owner. */
  tried: string;
  /** Throws if the provocation itself went wrong, which proves nothing about the guard. */
  provoke(scratch: ScratchHome): Promise<Verdict>;
}
