import type { JobContext } from '../../kernel/api/schedule.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Stage, skipped } from './stage.ts';

/** The work of the `sync` stage. The night knows when it runs, and the feature that reaches the remote knows how. */
export interface NightSync extends Omit<Stage, 'name'> {
  /** Pushes once more after the night has ended, since the last stages were recorded after `sync`. */
  pushFinishedRecord(context: JobContext): Promise<void>;
}

export const NIGHT_SYNC = new ExtensionPoint<NightSync>('syncing the home');

export const nightSyncOf = (home: Home): NightSync | undefined => NIGHT_SYNC.values(home)[0];

export const sync: Stage = {
  name: 'sync',
  run: (tonight) => nightSyncOf(tonight.home)?.run(tonight) ?? skipped('No feature syncs the home.'),
  confirm: (tonight, step) => nightSyncOf(tonight.home)?.confirm(tonight, step),
};
