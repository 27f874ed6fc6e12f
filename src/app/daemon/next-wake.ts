import { daemonState } from '../../features/scheduler/heartbeat.ts';
import { describePlan, nextWakeAt, plan, readSchedulerInputs } from '../../features/scheduler/plan.ts';
import type { Home } from '../../kernel/home/home.ts';

/** When the next wake is due, as a field and as the line with which a command ends its reply. */
export function describeNextWake(home: Home): { nextWakeAt: string | null; line: string } {
  const inputs = readSchedulerInputs(home);
  const next = plan(inputs);
  const unattended =
    next && !inputs.schedule.paused && !home.isRunByWorkers && daemonState(home).state !== 'running'
      ? ' That needs the daemon: `selfsame run`.'
      : '';
  return {
    nextWakeAt: nextWakeAt(next),
    line: `Next wake: ${describePlan(home, next, inputs)}.${unattended}`,
  };
}
