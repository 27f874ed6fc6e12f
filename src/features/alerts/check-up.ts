import type { Home } from '../../kernel/home/home.ts';
import { raiseAlerts } from './alerts.ts';
import { type Condition, currentConditions, daemonError } from './health.ts';

/**
 * Looks the home over and alerts the owner to what is new. A stall is left to the watchdog, which confirms it first.
 * The daemon passes its own `error`, since the fault may be that it cannot write one down.
 */
export async function checkUp(home: Home, error?: string): Promise<{ current: Condition[]; alerts: string[] }> {
  const current = await currentConditions(home);
  if (error && !current.some(({ key }) => key === 'erring')) current.push(daemonError(error));
  const raising = current.filter(({ key }) => key !== 'stalled');
  return { current, alerts: await raiseAlerts(home, current, raising) };
}
