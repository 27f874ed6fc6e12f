import { isLocked } from '../../base/files/locks.ts';
import { isAlive } from '../../base/system/processes.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import type { StartRow } from '../budget/ledger.ts';
import type { Home } from '../home/home.ts';
import type { Progress } from './run-folder.ts';
import { readSchedule } from './schedule.ts';
import { runOf, slotLock, slotOf } from './slots.ts';

export interface OpenWake {
  wake: StartRow;
  progress: Progress | undefined;
  state: 'running' | 'stalled' | 'orphaned';
}

/** Landing a big wake can take a while, and writes no progress. */
export const LANDING_TIME = 10 * MINUTE;

/** The writer's first. */
export function openWakes(home: Home): OpenWake[] {
  const open = readSchedule(home)?.open ?? [];
  return open.toSorted((one, other) => slotOf(one) - slotOf(other)).map((wake) => lookAtWake(home, wake));
}

function lookAtWake(home: Home, wake: StartRow): OpenWake {
  const run = home.findInState() ? runOf(home, wake) : undefined;
  const progress = run?.progress();
  if (!progress?.runner || !isAlive(progress.runner) || !isLocked(slotLock(home, slotOf(wake)))) {
    return { wake, progress, state: 'orphaned' };
  }
  const patience = home.settings['alerts.stall'] + (progress.ending ? LANDING_TIME : 0);
  return { wake, progress, state: Date.now() - (run?.lastSavedAt() ?? 0) > patience ? 'stalled' : 'running' };
}
