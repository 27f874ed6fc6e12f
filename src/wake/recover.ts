import { hasUnfinishedCommit } from '../home/commit.ts';
import { listFolder } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { acquire } from '../home/locks.ts';
import { Refusal } from '../home/refusal.ts';
import { transact } from '../home/transaction.ts';
import { sweep } from '../sandbox/processes.ts';
import { afterLanding } from './desk-commands.ts';
import { clearDeadErrands } from './errand.ts';
import type { Feature } from './feature.ts';
import { type Landed, land } from './land.ts';
import { RunFolder } from './run-folder.ts';
import { loadSchedule, readSchedule } from './schedule.ts';

/** Long enough to outlast a probe by `status`, or a git process that a killed runner left to finish. */
const PATIENCE = 500;

/** Whether a crash may have left something for `asWriter` to finish. A running wake looks the same. */
export function needsRecovery(home: Home, features: Feature[]): boolean {
  return hasOpenWake(home) || features.some((feature) => feature.isDue?.(home));
}

function hasOpenWake(home: Home): boolean {
  return hasUnfinishedCommit(home.repository) || readSchedule(home)?.open.length !== 0;
}

/** We hold the writer's lock, so every wake that is still open has lost its runner. */
async function recover(home: Home, features: Feature[], signal?: AbortSignal): Promise<Landed[]> {
  const runs = listFolder(home.state('wakes'))
    .filter((name) => !name.includes('.'))
    .map((id) => new RunFolder(home, id));
  for (const run of runs) {
    const trail = run.progress()?.trail;
    if (trail) await sweep(trail);
  }
  await clearDeadErrands(home);
  const landed: Landed[] = [];
  if (hasOpenWake(home)) {
    for (const wake of (await transact(home, loadSchedule)).open) landed.push(await land(home, wake, features));
  }
  for (const run of runs) run.remove();
  await afterLanding(home, features, signal);
  return landed;
}

/** Takes the writer's lock, finishes whatever a crash left, and then runs `work`. Refuses as `busy` during a wake. */
export async function asWriter<T>(
  { home, features, signal }: { home: Home; features: Feature[]; signal?: AbortSignal },
  work: (recovered: Landed[]) => Promise<T> | T,
): Promise<T> {
  home.requireKeeper();
  const lock = await acquire(home.lockPath('writer'), PATIENCE);
  if (!lock) throw new Refusal('Another wake is running.', '`selfsame status` shows it.', 'busy');
  try {
    return await work(await recover(home, features, signal));
  } finally {
    lock.release();
  }
}
