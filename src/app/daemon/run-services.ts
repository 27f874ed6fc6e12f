// Runs the features' services, such as the dashboard and the chat bots, beside the daemon's loop.

import { SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { pause } from '../../base/time/pause.ts';
import { SERVICES } from '../../features/scheduler/services.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { Home } from '../../kernel/home/home.ts';

const RESTART = 10 * SECOND;

async function keepServing(serve: (context: JobContext) => Promise<void>, context: JobContext): Promise<void> {
  // Each service gets its own `Home` object, so that it never reloads the settings under a running wake.
  const home = new Home(context.home.root, context.home.runtime);
  let lastFault = '';
  while (!context.signal.aborted) {
    try {
      await serve({ ...context, home });
    } catch (error) {
      const fault = oneLine(home.secrets().redact(explain(error)), 300);
      if (fault !== lastFault) context.say(`Error, and it will try again: ${fault}`);
      lastFault = fault;
    }
    await pause(RESTART, context.signal);
  }
}

/** Runs every service until the signal aborts. A fault in one reaches neither the wakes nor another service. */
export async function runServices(context: JobContext): Promise<void> {
  await Promise.all(SERVICES.values(context.home).map((serve) => keepServing(serve, context)));
}
