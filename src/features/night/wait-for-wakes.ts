import { formatDuration, HOUR, MINUTE } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { openWakes } from '../../kernel/records/open-wakes.ts';
import { SIDE_SLOTS, WRITER } from '../../kernel/records/slots.ts';
import { afterLanding } from '../../kernel/wake/desk-commands.ts';
import type { Landed } from '../../kernel/wake/land.ts';
import { inSlot } from '../../kernel/wake/recover.ts';
import { describeRecovery } from '../scheduler/report.ts';

/**
 * Waits for the running wakes, lands any that crashed, and then runs `work` in the writer's slot. No other wake can
 * start, since the caller holds the night's lock.
 */
export async function withNoWakeRunning<T>(context: JobContext, work: (awaited: string[]) => Promise<T>): Promise<T> {
  const { home, signal, say } = context;
  const running = openWakes(home).filter(({ state }) => state !== 'orphaned');
  const awaited = running.map(({ wake }) => wake.id);
  if (awaited.length > 0) say(`Waiting for ${awaited.join(', ')} to end. No other wake starts.`);
  const patience = Math.max(0, ...running.map(({ wake }) => wake.reserved.minutes * MINUTE)) + HOUR;
  const deadline = performance.now() + patience;
  const holdSlot = async <R>(slot: number, inside: () => Promise<R> | R): Promise<R> => {
    while (!signal.aborted && performance.now() < deadline) {
      const held = await inSlot(context, slot, (recovered: Landed[]) => {
        for (const each of recovered) say(describeRecovery(each));
        return inside();
      });
      if (held) return held.result;
    }
    const why = signal.aborted ? 'it was told to stop' : `a wake was still running after ${formatDuration(patience)}`;
    throw new Refusal(`The night did not begin: ${why}.`, undefined, 'busy');
  };
  return holdSlot(WRITER, async () => {
    for (const slot of SIDE_SLOTS) await holdSlot(slot, () => {});
    await afterLanding(home, signal);
    return work(awaited);
  });
}
