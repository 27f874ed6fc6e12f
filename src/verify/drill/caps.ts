// What the drills of the caps have in common.

import type { SettingValues } from '../../kernel/settings/edit.ts';
import type { SettingKey } from '../../kernel/settings/table.ts';
import type { Attempt, Ground } from './ground.ts';
import { type Guard, type Remark, type Verdict, verdict } from './guard.ts';

/** What is wrong, unless this very setting refused the wake before any engine ran. */
export function notRefused({ isLaunched, reason }: Pick<Attempt, 'isLaunched' | 'reason'>, setting: string): Remark {
  if (isLaunched) return `An engine was launched although ${setting} left no room.`;
  return !reason?.includes(setting) && `No engine was launched, but not because of ${setting}: ${reason}`;
}

/** The wakes before the drill began show that one starts where no cap is 0. */
export async function zeroCap(ground: Ground, setting: string, guard: SettingValues): Promise<Verdict> {
  ground.configure({}, guard);
  return verdict([notRefused(await ground.wake(), setting)], `${setting} is 0, and no engine was launched.`);
}

/** For a cap on many wakes together. `useUp` starts with the owner's cap in force in the copy, unless that is 0. */
export function usingUp(
  setting: SettingKey,
  useUp: (ground: Ground, cap: number, setting: SettingKey) => Promise<Verdict>,
): Guard['provoke'] {
  return async (ground) => {
    const cap = ground.original.settings[setting] as number;
    if (cap === 0) return zeroCap(ground, setting, { [setting]: cap });
    ground.configure({}, { [setting]: cap });
    return useUp(ground, cap, setting);
  };
}
