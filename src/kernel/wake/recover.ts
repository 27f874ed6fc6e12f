import { acquire, isLocked } from '../../base/files/locks.ts';
import { sweep } from '../../base/system/processes.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { recheckDesk } from '../gate/desk-repair.ts';
import { hasUnfinishedCommit } from '../home/commit.ts';
import type { Home } from '../home/home.ts';
import { transact } from '../home/transaction.ts';
import type { RunFolder } from '../records/run-folder.ts';
import { loadSchedule, readSchedule } from '../records/schedule.ts';
import { deskAt, exclusiveJobRefusal, runFoldersAt, SIDE_SEATS, seatLock, seatOf, WRITER } from '../records/slots.ts';
import { clearDeadErrands } from '../sandbox/sandboxed-command.ts';
import { afterLanding, isAfterLandingDue } from './desk-commands.ts';
import { gate } from './gate.ts';
import { type Landed, land } from './land.ts';

/** Long enough to outlast a probe by `status`, or a git process that a killed runner left to finish. */
const PATIENCE = 500;

interface Sitter {
  home: Home;
  signal?: AbortSignal;
}

/** Whether a crash may have left something for `asWriter` to finish. A running writer looks the same. */
export function needsRecovery(home: Home): boolean {
  return hasOpenWake(home, WRITER) || abandonedSeats(home).length > 0 || isAfterLandingDue(home);
}

function hasOpenWake(home: Home, seat: number): boolean {
  const open = readSchedule(home)?.open;
  return hasUnfinishedCommit(home.repository) || !open || open.some((wake) => seatOf(wake) === seat);
}

function abandonedSeats(home: Home): number[] {
  const taken = new Set(readSchedule(home)?.open.map(seatOf));
  return [...taken].filter((seat) => seat !== WRITER && !isLocked(seatLock(home, seat)));
}

/** Ends what the runners at a seat left running. The caller knows that they are dead. Returns their folders. */
export async function sweepSeat(home: Home, seat: number): Promise<RunFolder[]> {
  const runs = runFoldersAt(home, seat);
  for (const run of runs) {
    const trail = run.progress()?.trail;
    if (trail) await sweep(trail);
  }
  return runs;
}

/** We hold the seat's lock, so every wake that is still open there has lost its runner. */
async function recover({ home }: Sitter, seat: number): Promise<Landed[]> {
  const runs = await sweepSeat(home, seat);
  if (seat === WRITER) await clearDeadErrands(home);
  const landed: Landed[] = [];
  // A run whose wake the schedule lacks is removed below, so the transaction must first find that no reset took that wake.
  const open = runs.length > 0 || hasOpenWake(home, seat) ? (await transact(home, loadSchedule)).open : [];
  for (const wake of open) if (seatOf(wake) === seat) landed.push(await land(home, wake, await gate(home, wake)));
  for (const run of runs) run.remove();
  await recheckDesk(deskAt(home, seat));
  return landed;
}

/** Takes a seat, finishes whatever a crash left there, and then runs `work`. Undefined if someone has it. */
export async function atSeat<T>(
  sitter: Sitter,
  seat: number,
  work: (recovered: Landed[]) => Promise<T> | T,
  patience = PATIENCE,
): Promise<{ result: T } | undefined> {
  if (!sitter.home.deposition) sitter.home.requireWriter();
  const lock = await acquire(seatLock(sitter.home, seat), patience);
  if (!lock) return undefined;
  try {
    return { result: await work(await recover(sitter, seat)) };
  } finally {
    lock.release();
  }
}

export async function recoverSideSeats(sitter: Sitter): Promise<Landed[]> {
  const recovered: Landed[] = [];
  for (const seat of abandonedSeats(sitter.home)) await atSeat(sitter, seat, (landed) => recovered.push(...landed));
  return recovered;
}

/** Takes the writer's seat, and finishes what crashes left at any. Refuses as `busy` during a wake. */
export async function asWriter<T>(sitter: Sitter, work: (recovered: Landed[]) => Promise<T> | T): Promise<T> {
  const { home, signal } = sitter;
  const sat = await atSeat(sitter, WRITER, async (recovered) => {
    recovered.push(...(await recoverSideSeats(sitter)));
    await afterLanding(home, signal);
    return work(recovered);
  });
  if (sat) return sat.result;
  const refusal = exclusiveJobRefusal(home);
  if (refusal) throw new Refusal(refusal, '`selfsame status` shows it.', 'busy');
  const hint = hasOpenWake(home, WRITER)
    ? '`selfsame status` shows it.'
    : 'Or a check or a scheduled condition is; try again.';
  throw new Refusal('Another wake is running.', hint, 'busy');
}

export async function atTheSide<T>(
  sitter: Sitter,
  work: (recovered: Landed[], seat: number) => Promise<T>,
): Promise<T> {
  for (const seat of SIDE_SEATS) {
    const sat = await atSeat(sitter, seat, (recovered) => work(recovered, seat), PATIENCE / 10);
    if (sat) return sat.result;
  }
  throw new Refusal(`${SIDE_SEATS.length} read-only wakes are running, and that is the limit.`, undefined, 'busy');
}
