// The keeper's round: take what is in the lanes, publish the home, and only then send receipts. A sender lets go of a
// note on its receipt, so a keeper that is lost in between has lost nothing that its successor cannot gather again.

import type { Signer } from '../../base/git/signing.ts';
import { DAY, HOUR, MINUTE, plural } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { publish } from '../keeper/publish.ts';
import { type Inspected, inspect } from '../lanes/inspect.ts';
import { Bifrost, type Outgoing } from '../lanes/lanes.ts';
import { digestOf, headTime } from '../lanes/note.ts';
import {
  describeSetAside,
  notYetNamed,
  recordSetAside,
  type SetAside,
  type Taken,
  takenReader,
} from '../lanes/receipts.ts';
import { changeRoster, type Peer, peersOf, type Roster, readRoster, titleOf } from '../lanes/roster.ts';
import { takeReceipts, waitingFor } from '../lanes/spool.ts';
import { vouchedHead } from '../remote/history.ts';
import { originOf } from '../remote/origin.ts';
import { underLock } from '../remote/remote.ts';
import { assignTasks } from './assigning.ts';
import { takeNotes } from './intake.ts';
import { lastRound, saveRound } from './last-round.ts';

/** If the keeper dies in its night, its buds go on after this. */
export const LONGEST_QUIET = 2 * HOUR;
/** For so long the keeper makes sure that a bud can learn that it is revoked. */
const FAREWELL = 7 * DAY;

export interface Gathering {
  home: Home;
  signal?: AbortSignal;
  /** In the night it asks the buds for quiet, and publishes nothing. */
  quietUntil?: string;
  /** It only tells the buds, and looks at who is awake. */
  takesNothing?: true;
}

export interface Gathered {
  taken: Taken[];
  setAside: SetAside[];
  assigned: { bud: string; task: string }[];
  /** Notes that a limit has left in their lanes. */
  left: number;
  /** The buds in which a wake runs. */
  awake: string[];
  problems: string[];
}

const remoteOf = (home: Home, peer: Peer) => peer.remote ?? home.settings['bifrost.remote'];

const isCurrent = (home: Home, { role, revokedAt }: Peer) =>
  !revokedAt || (role === 'bud' && home.now() - Date.parse(revokedAt) < FAREWELL);

export function hasLanes(home: Home): boolean {
  return peersOf(home).some((peer) => remoteOf(home, peer) && isCurrent(home, peer));
}

async function lookAtLanes(home: Home, roster: Roster, bifrost: Bifrost, peers: Peer[]) {
  const [lanes, strangers] = [[] as Inspected[], [] as SetAside[]];
  for (const lane of await bifrost.fetch(
    roster.id,
    peers.map(({ lane }) => lane),
  )) {
    const peer = peers.find((each) => each.lane === lane.from);
    if (peer && !peer.revokedAt) lanes.push(await inspect(home, peer, lane));
    else if (lane.files.length > 0) {
      const from = peer ? titleOf(peer) : `the lane ${oneLine(home.secrets().redact(lane.from), 40)}`;
      strangers.push({
        from,
        file: plural(lane.files.length, 'file'),
        why: peer ? 'it is revoked' : 'no bud or kin has that lane',
        blob: digestOf(lane.files.map(({ entry }) => entry).join()),
      });
    }
  }
  return { lanes, strangers };
}

function takeIn({ home }: Gathering, lanes: Inspected[], setAside: SetAside[]) {
  return transact(home, async (tx) => {
    const taken: Taken[] = [];
    const assigned = await changeRoster(tx, async ({ peers }) => {
      for (const lane of lanes) {
        const peer = peers.find((each) => each.lane === lane.peer.lane && !each.revokedAt);
        if (!peer || !lane.key) continue;
        Object.assign(peer, { key: peer.key ?? lane.key, invite: undefined });
        if (lane.fresh.length > 0) taken.push(...(await takeNotes(tx, peer, lane)));
      }
      return assignTasks(tx, peers);
    });
    recordSetAside(tx, setAside);
    await tx.commit(`Gather ${plural(taken.length, 'note')}`, 'selfsame');
    return { taken, assigned };
  });
}

/** Buds read the self from the remote, so for them it is kept current. */
async function makeSafe({ home, signal }: Gathering, isNeeded: boolean): Promise<void> {
  const origin = isNeeded && originOf(home, { signal, longest: 5 * MINUTE });
  if (origin) await publish(home, origin);
  else if (isNeeded) await vouchedHead(home);
}

async function round(gathering: Gathering, roster: Roster): Promise<Gathered> {
  const { home, signal, quietUntil, takesNothing } = gathering;
  const [problems, lanes, setAside] = [[] as string[], [] as Inspected[], [] as SetAside[]];
  const complain = (error: unknown) => void problems.push(explain(error));
  const { heard, receipts } = lastRound(home);
  const bifrosts = [...Map.groupBy(roster.peers, (peer) => remoteOf(home, peer))].flatMap(([name, peers]) =>
    name ? { bifrost: new Bifrost(home, name, { signal }), peers } : [],
  );
  const send = async ({ bifrost, peers }: (typeof bifrosts)[number]) => {
    const at = headTime(home.now());
    const outgoing = peers
      .filter(({ role, revokedAt }) => role === 'bud' || (role === 'kin' && !revokedAt))
      .map(
        ({ lane, role, revokedAt }): Outgoing => ({
          ...{ to: lane, from: roster.id, notes: waitingFor(home, lane) },
          head: revokedAt
            ? { at: revokedAt, isRevoked: true }
            : { at, receipts: receipts[lane], ...(role === 'bud' && { quietUntil }) },
        }),
      );
    await bifrost.send(home.signer as Signer, outgoing).catch(complain);
  };

  // A bud says that it wakes and then looks for quiet; the keeper asks for quiet and then looks. One sees the other.
  if (takesNothing) for (const each of bifrosts) await send(each);
  const reached: typeof bifrosts = [];
  for (const each of bifrosts) {
    const found = await lookAtLanes(home, roster, each.bifrost, each.peers).catch(complain);
    if (!found) continue;
    reached.push(each);
    lanes.push(...found.lanes);
    setAside.push(...found.lanes.flatMap((lane) => lane.setAside), ...notYetNamed(home, found.strangers));
  }
  for (const { peer, head } of lanes) if (head) heard[peer.lane] = head.at;
  const awake = lanes
    .filter(({ head }) => Date.parse(head?.wakingUntil ?? '') > home.now())
    .map(({ peer }) => peer.name);
  if (takesNothing) return { taken: [], setAside, assigned: [], left: 0, awake, problems: [...new Set(problems)] };

  for (const { peer, head } of lanes) await takeReceipts(home, peer.lane, head?.receipts);
  const { taken, assigned } = await takeIn(gathering, lanes, setAside);
  const isNeeded =
    lanes.some(({ ids }) => ids.length > 0) ||
    roster.peers.some(
      (peer) => (peer.role === 'bud' || peer.revokedAt) && (isCurrent(home, peer) || peer.role === 'former'),
    );
  const isSafe = !quietUntil && (await makeSafe(gathering, isNeeded).then(() => true, complain));
  const rowOf = takenReader(home);
  for (const { peer, ids } of isSafe ? lanes : [])
    receipts[peer.lane] = ids
      .flatMap((id) => rowOf(id) ?? [])
      .slice(0, 3000)
      .map(({ id, result, detail }) => ({ id, result, detail }));
  if (home.role.kind !== 'replaced') for (const each of reached) await send(each);

  const left = lanes.flatMap(({ fresh }) => fresh).filter(({ id }) => !rowOf(id)).length;
  const gathered = { taken, setAside, assigned, left, awake, problems };
  saveRound(home, {
    problems,
    warnings: warningsOf({ ...gathered, taken: [], setAside: lanes.flatMap((lane) => lane.setAside) }),
    heard,
    receipts,
  });
  return gathered;
}

/** A remote that cannot be reached is among its problems. */
export async function gather(gathering: Gathering): Promise<Gathered> {
  const { home } = gathering;
  home.requireKeeper();
  home.requireValidSettings();
  const nothing = { taken: [], setAside: [], assigned: [], left: 0, awake: [], problems: [] };
  return underLock(home, 'bifrost', async () => {
    const roster = readRoster(home);
    return roster ? round(gathering, roster) : nothing;
  });
}

export function warningsOf({ taken, setAside, left }: Gathered): string[] {
  const refused = taken.filter(({ result }) => result === 'set aside');
  return [
    ...setAside.map(describeSetAside),
    ...refused.slice(0, 20).map(({ from, id, detail }) => describeSetAside({ from, file: id, why: detail })),
    ...(left > 0
      ? [
          `${plural(left, 'note')} left in the lanes, since a sender is at its limit for the day, or of held changes or mail.`,
        ]
      : []),
  ];
}

export function newsOf({ taken, assigned }: Gathered): string[] {
  const received = Map.groupBy(
    taken.filter(({ result }) => result === 'received'),
    ({ from }) => from,
  );
  return [
    ...[...received].map(([from, rows]) => `Gathered ${plural(rows.length, 'note')} from ${from}.`),
    ...assigned.map(({ bud, task }) => `Assigned ${task} to bud ${bud}.`),
  ];
}
