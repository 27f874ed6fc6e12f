import type { Home } from '../home/home.ts';
import type { Feature } from '../wake/feature.ts';
import { raiseAlerts } from './alerts.ts';
import { type Condition, conditions } from './health.ts';
import { readSituation } from './plan.ts';

/** Looks the home over and alerts the owner to what is new. A stall is left to the watchdog, which confirms it first. */
export async function checkUp(home: Home, features: Feature[]): Promise<{ current: Condition[]; alerts: string[] }> {
  const current = await conditions(home, features, readSituation(home, features));
  const alerts = await raiseAlerts(
    home,
    current,
    current.filter(({ key }) => key !== 'stalled'),
  );
  return { current, alerts };
}
