// How far a cap can bind the owner's engines. The drill's own engine reports every cent at once, so this is read from
// what the real engines declare.

import { type ConfiguredEngine, enginesFor } from '../../engines/registry.ts';
import { priceGaps } from '../../engines/shared/prices.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Remark } from './verdict.ts';

export type Unit = 'usd' | 'tokens';

/** Why no cap in this unit can stop this engine in the middle of a wake, if none can. */
function blindSpot({ home, name, metering, model, gaps }: ConfiguredEngine, unit: Unit): string | undefined {
  if (metering === 'none') return `The engine ${name} reports no cost, so only caps on wakes and minutes bind it.`;
  if (metering === 'final') return `The engine ${name} reports its cost at the end, so a wake can pass the cap.`;
  const unpriced = unit === 'usd' && priceGaps(home.settings.prices, model).some((gap) => gaps?.().includes(gap));
  return unpriced ? `${model} has no price, so no dollar cap stops a running wake.` : undefined;
}

/** The kind of wake that does this home's work. */
export function mainKind({ settings }: Home): string {
  return settings['life.enabled'] ? 'day' : 'work';
}

/** `obstacle` is set if the cap cannot bind the first engine at all. A sum over wakes needs no report before the end. */
export function bindingOf(home: Home, kind: string, unit: Unit, span: 'wake' | 'sum') {
  const engines = enginesFor(home, kind);
  const [first] = engines;
  const obstacle: Remark = (span === 'wake' || first.metering === 'none') && blindSpot(first, unit);
  return { obstacle, notes: engines.map((engine) => blindSpot(engine, unit)) };
}
