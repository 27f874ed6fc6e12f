// The keeper assigns a task to a bud by claiming it in the bud's name. The claim is like any other.

import { iso } from '../../base/time/time.ts';
import { Board, readBoardSummary } from '../../features/tasks/board.ts';
import { Readiness } from '../../features/tasks/graph.ts';
import { holderOf, type Task } from '../../features/tasks/task.ts';
import type { Files } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { type Peer, titleOf } from '../lanes/roster.ts';

const RELEASED = { holder: '', lease: '', assigned: '' };

/** A task that has been assigned this many times without being finished is left to the keeper and the owner. */
const MOST_TRIES = 3;

export const hasUsedAllBudTries = ({ fields }: Task) => Number(fields.tries) >= MOST_TRIES;

const leaseFrom = ({ home }: Transaction) => iso(home.now() + home.settings['tasks.lease']);

export function tasksHeldBy(files: Files, holder: string, now: number): Task[] {
  return [...readBoardSummary(files).tasks.values()].filter((task) => holderOf(task, now) === holder);
}

/**
 * Changes the holder's open tasks, including any whose lease has run out but which nobody else has claimed. Returns how
 * many changed.
 */
function changeOwn(tx: Transaction, holder: string, change: (task: Task) => Task | undefined): number {
  const board = new Board(tx);
  const own = [...board.tasks.values()].filter(
    ({ status, fields, problem }) => status !== 'closed' && fields.holder === holder && !problem,
  );
  const changed = own.flatMap((task) => change(task) ?? []).map((task) => board.put(task));
  board.save(tx);
  return changed.length;
}

export function renewAssigned(tx: Transaction, holder: string): void {
  changeOwn(tx, holder, (task) => ({ ...task, fields: { ...task.fields, lease: leaseFrom(tx) } }));
}

export function releaseAssigned(tx: Transaction, holder: string): void {
  changeOwn(tx, holder, (task) => ({ ...task, fields: { ...task.fields, ...RELEASED } }));
}

/**
 * Closes a task that its bud reports as done, and returns what became of it. The bud's own words stay in its note,
 * where they are marked as data.
 */
export function closeAssigned(tx: Transaction, holder: string, id: string, note: string): string {
  const fields = {
    ...RELEASED,
    closed: iso(tx.home.now()),
    closer: holder,
    outcome: `Reported as done in the banked note ${note}.`,
  };
  const closed = changeOwn(tx, holder, (task) =>
    task.id === id ? { ...task, status: 'closed', fields: { ...task.fields, ...fields } } : undefined,
  );
  return closed > 0 ? `${id} is closed.` : `${id} is not its to close, and stays as it is.`;
}

/** Gives each bud that asks and has none the most pressing task that is ready. */
export function assignTasks(tx: Transaction, peers: Peer[]): { bud: string; task: string }[] {
  const asking = peers.filter(({ isAsking, revokedAt }) => isAsking && !revokedAt);
  if (asking.length === 0) return [];
  const board = new Board(tx);
  const now = tx.home.now();
  const ready = new Readiness(tx, board, now).ready().filter((task) => !hasUsedAllBudTries(task));
  const assigned = asking.flatMap((peer) => {
    const holder = titleOf(peer);
    const task = [...board.tasks.values()].some((each) => holderOf(each, now) === holder) ? undefined : ready.shift();
    if (!task) return [];
    board.put({
      ...task,
      fields: {
        ...task.fields,
        holder,
        lease: leaseFrom(tx),
        assigned: iso(now),
        tries: `${(Number(task.fields.tries) || 0) + 1}`,
      },
    });
    peer.isAsking = undefined;
    return { bud: peer.name, task: task.id };
  });
  board.save(tx);
  return assigned;
}
