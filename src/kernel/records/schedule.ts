// The stored schedule: its shape, and how it is read, written and restored. `chain.ts` decides what goes into it.

import * as v from 'valibot';
import { parseJson } from '../../base/files/files.ts';
import { finiteNumber, readShape } from '../../base/files/shapes.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { iso } from '../../base/time/time.ts';
import { instant, purpose, startRow } from '../budget/ledger.ts';
import type { Files } from '../home/home.ts';
import { KERNEL_PATHS } from '../home/paths.ts';
import type { Transaction } from '../home/transaction.ts';

export const SCHEDULE_FILE = 'ledger/schedule.json';

const outage = v.object({
  engine: v.string(),
  kind: v.picklist(['limited', 'needs-login']),
  until: instant,
  reason: v.string(),
  /** How many tries in a row have ended in an outage. */
  tries: finiteNumber,
  /** The runtime, and not the engine, stopped the wake, so as to buy no extra usage. */
  isUnpaid: v.optional(v.boolean()),
});

/**
 * An engine that was at its usage limit, or logged out, when it was last tried. The schedule keeps at most one for each
 * engine. Until `until`, wakes go to the next engine in line. When every engine has an outage, the schedule gets a
 * `block`.
 */
export type Outage = v.InferOutput<typeof outage>;

const shape = v.looseObject({
  /** The chain's next wake. Null means that the agent sleeps until something arrives. */
  next: v.nullable(v.object({ at: instant, cause: v.string(), purpose })),
  /** Wakes in a row that changed nothing. One that only wrote in the journal counts for less. */
  idle: finiteNumber,
  /** Wakes in a row that did not finish. */
  failures: finiteNumber,
  /** Why the chain waits: a failure, or an outage of every engine that it has. */
  block: v.nullable(
    v.object({ kind: v.picklist(['limited', 'needs-login', 'transient']), until: instant, reason: v.string() }),
  ),
  outages: v.optional(v.array(outage)),
  paused: v.nullable(v.object({ at: instant })),
  /** When the owner asked the daemon for a wake that has yet to start. */
  asked: v.optional(instant),
  /** When the last wake of the chain landed. */
  lastWake: v.optional(instant),
  /** The clock time that a wake asked for with the `next` tool. It is kept even if other wakes come before it. */
  appointed: v.optional(instant),
  /** Wakes that hold a reservation and have not landed. */
  open: v.array(startRow),
  /** The keys of the triggers that a wake has been shown, and that therefore wake the agent no more. */
  seen: v.array(v.string()),
});

/**
 * The content of `ledger/schedule.json`: when the agent wakes next, what holds it back, and which wakes are running. A
 * wake's reservation and its landing each rewrite the file, in the same commit as their ledger row. The file is in the
 * home, so a clone carries on from it.
 */
export type Schedule = v.InferOutput<typeof shape>;

export function emptySchedule(): Schedule {
  return { next: null, idle: 0, failures: 0, block: null, paused: null, open: [], seen: [] };
}

function parseSchedule(text: string | undefined): Schedule | undefined {
  return readShape(shape, parseJson(text ?? ''));
}

/** Undefined if the file is missing or damaged. */
export function readSchedule(files: Files): Schedule | undefined {
  return parseSchedule(files.text(SCHEDULE_FILE));
}

export function requireUnpaused(schedule: Schedule | undefined): void {
  if (schedule?.paused) throw new Refusal('The agent is paused.', '`selfsame resume` lets it wake again.');
}

export function writeSchedule(tx: Transaction, schedule: Schedule): void {
  tx.as(KERNEL_PATHS).write(SCHEDULE_FILE, `${JSON.stringify(schedule, null, 2)}\n`);
}

async function lastGoodSchedule(tx: Transaction): Promise<Schedule> {
  const { repository } = tx.home;
  for (const commit of await repository.commits('-n', '20', 'HEAD', '--', SCHEDULE_FILE)) {
    const stored = await repository.git(['cat-file', 'blob', `${commit}:${SCHEDULE_FILE}`], { accept: () => true });
    const schedule = parseSchedule(stored.text);
    if (schedule) return schedule;
  }
  return { ...emptySchedule(), next: { at: iso(tx.home.now()), cause: 'the schedule was lost', purpose: 'self' } };
}

/** The schedule, brought back from history if the file is damaged. Call it before any other change to `tx`. */
export async function loadSchedule(tx: Transaction): Promise<Schedule> {
  const current = readSchedule(tx);
  if (current) return current;
  const restored = await lastGoodSchedule(tx);
  writeSchedule(tx, restored);
  await tx.commit(`Restore the damaged ${SCHEDULE_FILE}`, 'selfsame');
  return restored;
}
