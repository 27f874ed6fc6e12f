import { isLocked } from '../../base/files/locks.ts';
import { isAlive } from '../../base/system/processes.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import type { StartRow } from '../budget/ledger.ts';
import type { Home } from '../home/home.ts';
import type { Progress } from './run-folder.ts';
import { readSchedule } from './schedule.ts';
import { runOf, slotLock, slotOf } from './slots.ts';

/**
 * A wake that is reserved and has not landed. It is `stalled` if its runner is alive but has stopped saving progress,
 * and `orphaned` if its runner is gone, in which case recovery will land it.
 */
export interface OpenWake {
  wake: StartRow;
  progress: Progress | undefined;
  state: 'running' | 'stalled' | 'orphaned';
}

/** Landing a big wake can take a while, and writes no progress. */
export const LANDING_TIME = 10 * MINUTE;

/** The open wakes by slot, beginning with the writer's. */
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
