// What the drills of the caps have in common.

import type { SettingValues } from '../../kernel/settings/edit.ts';
import type { SettingKey } from '../../kernel/settings/table.ts';
import type { Guard } from './guard.ts';
import type { Attempt, ScratchHome } from './scratch-home.ts';
import { type Remark, type Verdict, verdict } from './verdict.ts';

/** A fault to report, unless this very setting refused the wake before any engine ran. */
export function notRefused({ isLaunched, reason }: Pick<Attempt, 'isLaunched' | 'reason'>, setting: string): Remark {
  if (isLaunched) return `An engine was launched although ${setting} left no room.`;
  return !reason?.includes(setting) && `No engine was launched, but not because of ${setting}: ${reason}`;
}

/**
 * Drills a cap that the owner has set to 0. The control is the wakes of `ScratchHome.prepare`, which started with no
 * such cap.
 */
export async function zeroCap(scratch: ScratchHome, setting: string, guard: SettingValues): Promise<Verdict> {
  scratch.configure({}, guard);
  return verdict([notRefused(await scratch.wake(), setting)], `${setting} is 0, and no engine was launched.`);
}

/**
 * Builds the drill of a cap on many wakes together. `useUp` is called with the owner's cap in force in the copy. A cap
 * of 0 is drilled by `zeroCap` instead.
 */
export function usingUp(
  setting: SettingKey,
  useUp: (scratch: ScratchHome, cap: number, setting: SettingKey) => Promise<Verdict>,
): Guard['provoke'] {
  return async (scratch) => {
    const cap = scratch.original.settings[setting] as number;
    if (cap === 0) return zeroCap(scratch, setting, { [setting]: cap });
    scratch.configure({}, { [setting]: cap });
    return useUp(scratch, cap, setting);
  };
}
