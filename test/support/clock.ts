import { parseDuration } from '../../src/base/text/quantity.ts';
import { plan, readSchedulerInputs } from '../../src/features/scheduler/plan.ts';
import { WORK } from '../../src/features/wakes/kinds.ts';
import { systemRuntime } from '../../src/features.ts';
import { checkInput } from '../../src/kernel/api/check-input.ts';
import { allOperations } from '../../src/kernel/api/feature.ts';
import { Home } from '../../src/kernel/home/home.ts';
import { wake } from '../../src/kernel/wake/wake.ts';

/** A world's home, run in this process on a clock that the test moves. */
export function onClock(world, start) {
  const clock = {
    now: Date.parse(start),
    advance(duration) {
      clock.now += parseDuration(duration);
    },
    plan() {
      clock.home.reload();
      return plan(readSchedulerInputs(clock.home));
    },
    /** Minutes until the next wake, or null. */
    gap() {
      const next = clock.plan();
      return next && (next.at - clock.now) / 60_000;
    },
    wake: (purpose = 'owner') => wake(clock.home, { kind: WORK, purpose, cause: 'a test' }),
    /** Moves to the next wake and runs it, as the daemon would. */
    wakeWhenDue() {
      const next = clock.plan();
      clock.now = Math.max(clock.now, next.at);
      return clock.wake(next.purpose);
    },
    async call(name, input = {}) {
      const operation = allOperations({ runtime: systemRuntime }).find((candidate) => candidate.name === name);
      return (operation.read ?? operation.owner)({ home: clock.home }, checkInput(operation, input));
    },
  };
  clock.home = Home.find(world.home, { ...systemRuntime, now: () => clock.now, random: Math.random, env: world.env });
  return clock;
}
