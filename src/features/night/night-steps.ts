import type { JobContext } from '../../kernel/api/schedule.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';

/** What a feature did or found at one step of the night. */
export interface StepResult {
  evidence: string[];
  /** Each of these fails the step. */
  faults?: string[];
  /** The owner and the agent hear of these too. */
  warnings?: string[];
}

/** A feature's part in those steps of the night that are open to any feature. */
export type NightSteps = Partial<
  Record<
    'quiesce' | 'gather' | 'fleet-check' | 'waking',
    (home: Home, context: JobContext) => Promise<StepResult> | StepResult
  >
>;

export const NIGHT_STEPS = new ExtensionPoint<NightSteps>('taking its part in the night');
