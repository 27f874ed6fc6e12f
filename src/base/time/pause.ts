import { setTimeout as sleep } from 'node:timers/promises';
import { DAY } from '../text/quantity.ts';

/** Ends early, and without an error, when the signal aborts. Never over a day, since Node fires a very long timer at once. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(Math.min(Math.max(ms, 1), DAY), undefined, { signal }).catch(() => {});
}
