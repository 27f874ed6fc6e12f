// A bud's round: deliver what is banked, read the keeper's answer, and bring the self up to date.

import { MINUTE } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { LONGEST_QUIET } from '../bifrost/gather.ts';
import { saveRound } from '../bifrost/last-round.ts';
import { Bifrost, type Outgoing } from '../lanes/lanes.ts';
import { headTime, type Receipt } from '../lanes/note.ts';
import { countWaiting, noteIn, takeReceipts, waitingFor } from '../lanes/spool.ts';
import { type Patience, Remote, underLock } from '../remote/remote.ts';
import { budsSigner, type Membership, membershipOf, saveMembership } from './membership.ts';
import { fetchSelf, mirror } from './mirror.ts';

function remoteNamed(home: Home, key: 'sync.remote' | 'bifrost.remote'): string {
  const name = home.settings[key];
  if (name) return name;
  throw new Refusal(`${key} is not set.`);
}

export function laneOf(home: Home, { address, proof, wakingUntil }: Membership): Outgoing {
  const head = { at: headTime(home.now()), key: budsSigner(home).publicKey, proof, wakingUntil };
  return { ...address, head, notes: waitingFor(home, address.to) };
}

const send = (home: Home, bifrost: Bifrost) => bifrost.send(budsSigner(home), [laneOf(home, membershipOf(home))]);

/** Returns why not, if it could not. */
export function deliver(home: Home, patience: Patience): Promise<string | undefined> {
  const work = async () => void (await send(home, new Bifrost(home, remoteNamed(home, 'bifrost.remote'), patience)));
  return underLock(home, 'bifrost', work).catch(explain);
}

/** Adds the receipts that it finds to `receipts`. */
async function hearKeeper(home: Home, bifrost: Bifrost, receipts: Receipt[]): Promise<string[]> {
  const membership = membershipOf(home);
  const { to: agent, from: own } = membership.address;
  const lane = (await bifrost.fetch(own, [agent])).find(({ from }) => from === agent);
  const head = await lane?.head(() => membership.keeper);
  if (head === null)
    return ["The keeper's lane is not signed by the key that this bud trusts, so its receipts are ignored."];
  if (!head) return [];
  receipts.push(...(head.receipts ?? []));
  const { quietUntil, isRevoked } = head;
  if (quietUntil !== membership.quietUntil || isRevoked !== membership.isRevoked)
    saveMembership(home, { ...membership, quietUntil, isRevoked });
  return [];
}

async function followKeeper(home: Home, { signal }: Patience): Promise<string[]> {
  const membership = membershipOf(home);
  const self = await fetchSelf(
    home,
    new Remote(home, remoteNamed(home, 'sync.remote'), { signal, longest: 5 * MINUTE }),
    membership,
  );
  await transact(home, async (tx) => {
    await mirror(tx, self);
    await tx.commit(`Follow the keeper to ${self.commit.slice(0, 12)}`, 'selfsame', { isMirror: true });
  });
  if (self.commit !== membership.self) saveMembership(home, { ...membership, self: self.commit });
  return self.warning ? [self.warning] : [];
}

/** What cannot be reached is among its problems, and is tried again in the next round. */
export function exchangeAsBud(home: Home, patience: Patience, change?: Partial<Membership>) {
  home.requireValidSettings();
  return underLock(home, 'bifrost', async () => {
    if (change) saveMembership(home, { ...membershipOf(home), ...change });
    const [problems, warnings] = [[] as string[], [] as string[]];
    const attempt = (work: () => Promise<string[]>) =>
      work().then(
        (found) => warnings.push(...found),
        (error) => problems.push(explain(error)),
      );
    const receipts: Receipt[] = [];
    await attempt(async () => {
      const bifrost = new Bifrost(home, remoteNamed(home, 'bifrost.remote'), patience);
      await send(home, bifrost);
      return hearKeeper(home, bifrost, receipts);
    });
    await attempt(() => followKeeper(home, patience));
    const { self, address } = membershipOf(home);
    // While its copy of the tasks may be behind, its own report is all that says that one is done.
    const reports =
      problems.length + warnings.length > 0
        ? waitingFor(home, address.to).filter((each) => noteIn(each)?.kind === 'done')
        : [];
    await takeReceipts(
      home,
      address.to,
      receipts.filter(({ id }) => !reports.some((each) => each.id === id)),
    );
    saveRound(home, { problems, warnings });
    return { self, waiting: countWaiting(home, address.to), problems, warnings };
  });
}

/** A clock that is wrong at either end must not silence it for long. */
export function quietUntil(home: Home): number | undefined {
  const until = Date.parse(membershipOf(home).quietUntil ?? '');
  return until > home.now() && until < home.now() + 2 * LONGEST_QUIET ? until : undefined;
}
