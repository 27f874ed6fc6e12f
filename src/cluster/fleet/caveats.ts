import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';

/** Sentences for an owner who adds a home to a fleet, about what a feature will no longer do there. */
export const FLEET_CAVEATS = new ExtensionPoint<(home: Home) => string[]>('saying what it cannot do in a fleet');
