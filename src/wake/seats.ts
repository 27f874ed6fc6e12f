// A seat is a lock, a desk and a folder of running wakes. There is one for the writer, and a few at its side.
import type { StartRow } from '../budget/ledger.ts';
import { Desk } from '../gate/desk.ts';
import type { Home } from '../home/home.ts';
import { isLocked } from '../home/locks.ts';
import { vaultOf } from '../home/vaults.ts';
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

export function runOf(home: Home, wake: Pick<StartRow, 'id' | 'seat' | 'vault'>): RunFolder {
  return new RunFolder(vaultOf(home, wake) ?? home, wake.id, runsAt(seatOf(wake)));
}

/** While a night runs, or waits for a seat, no wake starts but its own. */
export function isNight(home: Home): boolean {
  return isLocked(home.lockPath('night'));
}

export const NIGHT_RUNS = 'The night is running, and no other wake starts until it is over.';
