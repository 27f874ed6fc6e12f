// How a process that runs several homes applies the caps that they share. The arithmetic is in `budget/shared-caps.ts`.

import type { Amounts, EndRow } from '../budget/ledger.ts';
import type { HomeGrant } from '../budget/shared-caps.ts';
import { ExtensionPoint } from '../home/extension-point.ts';
import type { Home } from '../home/home.ts';
import type { Engine } from './engine.ts';

/** A wake that its home's own budget has let through. */
export interface PendingLaunch extends HomeGrant {
  id: string;
  engine: Engine;
}

/** Room for one `PendingLaunch` under the shared caps. */
export interface Permit {
  granted: Amounts;
  /**
   * Either `settle` or `cancel` is called in the end, and neither throws. There is no `end` if the wake could not land
   * yet.
   */
  settle(end: EndRow | undefined): Promise<void>;
  cancel(): Promise<void>;
}

/** Refuses a launch, or grants it less. Only a process that runs several homes provides this. */
export const SHARED_CAPS = new ExtensionPoint<(home: Home, launch: PendingLaunch) => Promise<Permit>>(
  'applying the shared caps',
  { isFromAll: true },
);
