// What a worker does in a home during a `Visit`:
//
//     fetch -> the owner's orders -> recover -> one thing that is due -> alerts -> push, and let go
//
// The wake or night is the ordinary one. The lease is taken by the push that comes before its first external effect.

import { DAY, formatDuration } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { checkUp } from '../../features/alerts/check-up.ts';
import { blockers, type Condition } from '../../features/alerts/health.ts';
import { doOneOf, readAgenda, recoverFirst } from '../../features/scheduler/due-jobs.ts';
import { isCloned, makeClone } from '../../features/work/clones.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { carryOut, fetchOrders } from './orders.ts';
import { type FleetRemoteState, lanesIn } from './remote-state.ts';
import type { WorkerLease } from './worker-lease.ts';

async function takeOrders(context: JobContext, lease: WorkerLease, found: FleetRemoteState): Promise<void> {
  const { senders, digest } = lanesIn(found);
  if (digest === lease.lanes) return;
  const taken = await carryOut(context, await fetchOrders(context, lease.remote, senders));
  for (const { result } of taken)
    context.say(`${result === 'received' ? 'Carried out' : 'Set aside'} an order of the owner's.`);
  lease.lanes = digest;
  context.home.reload();
}

/** An origin that never answers must not keep the agent, and one of the worker's places, for ever. */
async function cloneWorkspaces({ home, signal: stop, say }: JobContext): Promise<void> {
  const { workspaces, 'night.timeout': limit } = home.settings;
  for (const [name, origin] of [...workspaces].filter(([name]) => !isCloned(home, name))) {
    const timeout = AbortSignal.timeout(Math.min(limit, DAY));
    const signal = AbortSignal.any([stop, timeout]);
    await makeClone(home, name, { from: origin, origin }, { signal, async record() {} }).catch((error) =>
      say(timeout.aborted ? `${origin} was not cloned in ${formatDuration(limit)} (night.timeout).` : explain(error)),
    );
  }
}

/** Returns false if something was due and could not start. */
export async function doWhatIsDue(context: JobContext, lease: WorkerLease, found: FleetRemoteState): Promise<boolean> {
  const { home } = context;
  await takeOrders(context, lease, found);
  // A wake whose worker died has lost its desk, and is charged all that it reserved.
  await recoverFirst(context);
  const isBlocked = (await blockers(home)).length > 0;
  let { due } = readAgenda(home, isBlocked);
  if (due.some(({ isChore }) => isChore)) {
    for (const chore of due.filter(({ isChore }) => isChore)) await chore.run(context);
    due = readAgenda(home, isBlocked).due.filter(({ isChore }) => !isChore);
  }
  if (due.length === 0) return true;
  await cloneWorkspaces(context);
  // A routine's condition or a night has effects before any wake is reserved, so the lease is taken first.
  if (due.some(({ isChain }) => !isChain)) await lease.publish();
  return doOneOf(due, context);
}

/** Publishes the visit's result, and alerts the owner only once the remote has accepted it. Safe to repeat. */
export async function conclude(context: JobContext, lease: WorkerLease): Promise<Condition[]> {
  await recoverFirst(context);
  const { current, alerts } = await checkUp(context.home);
  for (const alert of alerts) context.say(`Alert: ${alert}`);
  await lease.release();
  return current;
}
