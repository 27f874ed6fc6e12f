// A seat is a lock, a desk and a folder of running wakes. There is one for the writer, and a few at its side.

import { listFolder } from '../../base/files/files.ts';
import { isLocked } from '../../base/files/locks.ts';
import type { Purpose, StartRow } from '../budget/ledger.ts';
import { Desk } from '../gate/desk.ts';
import { ExtensionPoint } from '../home/extension-point.ts';
import type { Home } from '../home/home.ts';
import { listPrivateFolders, privateFolderOf } from './private-folders.ts';
import { RunFolder } from './run-folder.ts';

export const WRITER = 0;
export const SIDE_SEATS = [1, 2, 3];

export function seatOf({ seat = WRITER }: Pick<StartRow, 'seat'>): number {
  return seat;
}

export function seatLock(home: Home, seat: number): string {
  return home.lockPath(seat === WRITER ? 'writer' : `seat-${seat}`);
}

export function deskAt(home: Home, seat: number): Desk {
  return new Desk(home, seat === WRITER ? 'desk' : `desk-${seat}`);
}

export function runsAt(seat: number): 'wakes' | `wakes-${number}` {
  return seat === WRITER ? 'wakes' : `wakes-${seat}`;
}

export function runOf(home: Home, wake: StartRow): RunFolder {
  return new RunFolder(privateFolderOf(home, wake) ?? home, wake.id, runsAt(seatOf(wake)));
}

/** Of the wakes that run at a seat or have not landed, whatever the home's schedule says. */
export function runFoldersAt(home: Home, seat: number): RunFolder[] {
  return [home, ...listPrivateFolders(home)].flatMap((place) =>
    listFolder(place.state(runsAt(seat)))
      .filter((name) => !name.includes('.'))
      .map((id) => new RunFolder(place, id, runsAt(seat))),
  );
}

export function runningWakes(home: Home): RunFolder[] {
  const taken = [WRITER, ...SIDE_SEATS].filter((seat) => isLocked(seatLock(home, seat)));
  return taken.flatMap((seat) => runFoldersAt(home, seat));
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
