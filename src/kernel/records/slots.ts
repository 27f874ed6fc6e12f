// A slot is a numbered place for one running wake: a lock, a desk, and a folder of run folders. Slot 0 is the writer's,
// and only a wake there can land files, so such wakes run one at a time. Wakes that land no file run in the side slots,
// at the same time as the writer. Stored names call a slot a `seat`.

import { listFolder } from '../../base/files/files.ts';
import { isLocked } from '../../base/files/locks.ts';
import type { Purpose, StartRow } from '../budget/ledger.ts';
import { Desk } from '../gate/desk.ts';
import { ExtensionPoint } from '../home/extension-point.ts';
import type { Home } from '../home/home.ts';
import { listPrivateFolders, privateFolderOf } from './private-folders.ts';
import { RunFolder } from './run-folder.ts';

export const WRITER = 0;
export const SIDE_SLOTS = [1, 2, 3];

export function slotOf(wake: Pick<StartRow, 'seat'>): number {
  return wake.seat ?? WRITER;
}

export function slotLock(home: Home, slot: number): string {
  return home.lockPath(slot === WRITER ? 'writer' : `seat-${slot}`);
}

export function deskAt(home: Home, slot: number): Desk {
  return new Desk(home, slot === WRITER ? 'desk' : `desk-${slot}`);
}

/** The folder, in the state folder, that holds a slot's run folders. */
function runGroupOf(slot: number): 'wakes' | `wakes-${number}` {
  return slot === WRITER ? 'wakes' : `wakes-${slot}`;
}

export function runOf(home: Home, wake: StartRow): RunFolder {
  return new RunFolder(privateFolderOf(home, wake) ?? home, wake.id, runGroupOf(slotOf(wake)));
}

/** The run folders of the wakes that are running in a slot or have not landed, whatever the home's schedule says. */
export function runFoldersAt(home: Home, slot: number): RunFolder[] {
  return [home, ...listPrivateFolders(home)].flatMap((place) =>
    listFolder(place.state(runGroupOf(slot)))
      .filter((name) => !name.includes('.'))
      .map((id) => new RunFolder(place, id, runGroupOf(slot))),
  );
}

export function runningWakes(home: Home): RunFolder[] {
  const taken = [WRITER, ...SIDE_SLOTS].filter((slot) => isLocked(slotLock(home, slot)));
  return taken.flatMap((slot) => runFoldersAt(home, slot));
}

/** A long job that needs the home to itself. While one runs, no wake starts but those with its `purpose`. */
export const EXCLUSIVE_JOBS = new ExtensionPoint<{ purpose: Purpose; isRunning(home: Home): boolean; refusal: string }>(
  'saying whether it has the home to itself',
  { isFromAll: true },
);

/** Why a wake with this purpose has to wait for such a job, if it has to. */
export function exclusiveJobRefusal(home: Home, purpose?: Purpose): string | undefined {
  return EXCLUSIVE_JOBS.values(home).find((job) => job.purpose !== purpose && job.isRunning(home))?.refusal;
}
