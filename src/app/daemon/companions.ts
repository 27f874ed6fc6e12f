import { SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { pause } from '../../base/time/pause.ts';
import { SERVICES } from '../../features/scheduler/services.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { Home } from '../../kernel/home/home.ts';

const RESTART = 10 * SECOND;

async function keepServing(serve: (driver: JobContext) => Promise<void>, driver: JobContext): Promise<void> {
  // A home of its own, so that it never reloads the settings under a running wake.
  const home = new Home(driver.home.root, driver.home.runtime);
  let lastFault = '';
  while (!driver.signal.aborted) {
    try {
      await serve({ ...driver, home });
    } catch (error) {
      const fault = oneLine(home.secrets().redact(explain(error)), 300);
      if (fault !== lastFault) driver.say(`Error, and it will try again: ${fault}`);
      lastFault = fault;
    }
    await pause(RESTART, driver.signal);
  }
}

/** Runs what the features serve, until the signal aborts. No fault in one reaches the chain, or another. */
export async function runCompanions(driver: JobContext): Promise<void> {
  await Promise.all(SERVICES.values(driver.home).map((serve) => keepServing(serve, driver)));
}
