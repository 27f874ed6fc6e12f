// How an agent passes from its keeper to a fleet, and back. The lease on the remote says which of them has it.

import { removeAll } from '../../base/files/files.ts';
import { isLocked } from '../../base/files/locks.ts';
import { isCommitSignedBy, signerFor } from '../../base/git/signing.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { nameSome } from '../../base/text/text.ts';
import { daemonLock } from '../../features/scheduler/heartbeat.ts';
import { listVaults } from '../../features/vault/vault.ts';
import type { Caller } from '../../kernel/api/owner-call.ts';
import { changeSetting } from '../../kernel/home/change-setting.ts';
import { Home } from '../../kernel/home/home.ts';
import { DELEGATION_FILE, type Delegation } from '../../kernel/home/role.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { asWriter } from '../../kernel/wake/recover.ts';
import { publish, requireLease } from '../keeper/publish.ts';
import { markDelegated, requireDelegation, storeLeaseRecord } from '../remote/fleet-lease.ts';
import { mergeInto } from '../remote/history.ts';
import { LEASE, Origin, originOf } from '../remote/origin.ts';
import { underLock } from '../remote/remote.ts';
import { readCarriedState, writeCarriedState } from './carried-state.ts';
import { readOnlyLease } from './copy.ts';
import { findKey } from './keys.ts';
import { carryOut, fetchOrders } from './orders.ts';
import { currentHolder, lanesIn, type RemoteState, readRemoteState } from './remote-state.ts';
import { fastForward, takeReceipts, waitingOrders } from './waiting-orders.ts';

export function requireMovable(home: Home): void {
  if (home.reload().values['life.enabled'] || listVaults(home).length > 0)
    throw new Refusal('A life or a vault stays on one machine, so no fleet can run a home that has one.');
}

/** Publishes all that the keeper has, and marks its copy as delegated, so that it writes no more. */
export async function delegateToFleet(caller: Caller, delegation: Delegation): Promise<void> {
  const { home, signal } = caller;
  const { remote } = delegation;
  home.requireKeeper();
  home.requireValidSettings();
  requireMovable(home);
  if (isLocked(daemonLock(home)))
    throw new Refusal(
      `The daemon of ${home.root} is running.`,
      'Stop it. If it is a service: `selfsame service uninstall`.',
    );
  const origin = new Origin(home, remote, { signal });
  const synced = await originOf(home)?.address();
  if (synced && synced !== remote)
    throw new Refusal(`The sync.remote of ${home.root} is ${synced}.`, `Give that, or set sync.remote to ${remote}.`);
  await asWriter(caller, async () => {
    if (!synced) {
      await publish(home, origin);
      await changeSetting(home, 'sync.remote', remote, 'Set sync.remote');
    }
    // One of the owner's commands may commit in between.
    while (home.role.kind !== 'delegated') {
      const { commit } = await publish(home, origin);
      await transact(home, async () => (await home.repository.head()) === commit && markDelegated(home, delegation));
    }
  });
}

/** Puts a fleet's lease in the place of a keeper's. */
export async function openLease(copy: Home, { name, remote }: Delegation, found: RemoteState, own: Home | undefined) {
  const signer = signerFor(findKey(copy.runtime, name));
  const { refs, lease } = found;
  const hint = "Run this in the keeper's folder, or name that with -C.";
  if (!lease) throw new Refusal(`No keeper has published to ${remote}.`, hint);
  if (!signer || !isCommitSignedBy(signer.publicKey, lease.raw))
    throw new Refusal(`The keeper of ${remote} has not handed it over, and its key is not here.`, hint);
  const branch = [...refs].find(([ref, id]) => ref !== LEASE && id === lease.id)?.[0];
  if (!branch)
    throw new Refusal(`${remote} has commits that its keeper did not publish.`, '`selfsame sync` there shows them.');
  const record = { name, branch, epoch: 0, holder: null, lanes: '', carried: own ? readCarriedState(own) : {} };
  await new Origin(copy, remote).swap(
    { lease: lease.id },
    { [LEASE]: await storeLeaseRecord(copy, signer, lease.id, record) },
  );
}

/**
 * Brings the fleet's commits into the owner's copy. Returns the paths that both had changed, which keep the owner's
 * version.
 */
function catchUp(home: Home, tip: string): Promise<string[]> {
  const merge = () =>
    transact(home, async (tx) => {
      const conflicts = await mergeInto(tx, tip);
      await tx.commit('Catch up with the fleet', 'owner', { merges: tip, evenIfEmpty: true });
      return conflicts;
    });
  return fastForward(home, tip).then(() => [], merge);
}

function closeLease({ home: own, signal }: Caller, { name, remote }: Delegation): Promise<string[]> {
  const home = new Home(own.root, { ...own.runtime, lease: readOnlyLease(remote) });
  return underLock(home, 'bifrost', async () => {
    const found = await readRemoteState(home, remote, signal);
    const warnings: string[] = [];
    const { lease, record } = found;
    if (lease && isCommitSignedBy(home.signer?.publicKey ?? '', lease.raw)) {
      const holder = record && currentHolder(record, home.now());
      if (holder)
        throw new Refusal(
          `${holder.worker} is still at work on ${name}. No other worker will pick it up.`,
          'Run this again when that worker has finished.',
          'busy',
        );
      if (record) writeCarriedState(home, record);
      if (record) await new Origin(home, remote, { signal }).swap({ lease: lease.id }, { [LEASE]: record.tip });
      const conflicts = await catchUp(home, record?.tip ?? lease.id);
      if (conflicts.length > 0)
        warnings.push(`You and the fleet had both changed ${nameSome(conflicts, 10)}. Your versions are kept.`);
    }
    const caller = { home, signal };
    await carryOut(caller, [...(await fetchOrders(caller, remote, lanesIn(found).senders)), ...waitingOrders(home)]);
    for (const { result, detail } of takeReceipts(home))
      if (result !== 'received') warnings.push(`NOT carried out: ${detail}`);
    removeAll(home.state(DELEGATION_FILE));
    return warnings;
  });
}

/**
 * Makes the owner's copy the keeper again, with every order carried out, unless a clone has claimed the home meanwhile.
 * Safe to repeat. Returns warnings.
 */
export async function takeBack(caller: Caller): Promise<string[]> {
  const { home, signal } = caller;
  const delegation = requireDelegation(caller.home);
  const warnings = await closeLease(caller, delegation);
  await requireLease(home, new Origin(home, delegation.remote, { signal })).catch((error) =>
    warnings.push(`${home.root}: ${explain(error)}`),
  );
  return warnings;
}
