// Kin are separate agents. All that one can do to another is to put a stranger's message in its inbox.

import * as v from 'valibot';
import { PUBLIC_KEY } from '../../base/git/signing.ts';
import { KB } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { columns } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { operation, storing } from '../../kernel/api/operation.ts';
import { cleanWords } from '../../kernel/home/clean-words.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { requireName, unknownName } from '../../kernel/settings/record-types.ts';
import { remote as remoteType } from '../../kernel/settings/remote-types.ts';
import { addPeer, agentId, changeRoster, laneId, type Peer, peersOf, readRoster } from '../lanes/roster.ts';
import { countSpooled, requireRoom, spool } from '../lanes/spool.ts';
import { gather } from './gather.ts';
import { lastRound } from './last-round.ts';
import { readToken, writeToken } from './tokens.ts';

const MAIL_BYTES = 8 * KB;
const MAILS_A_WAKE = 10;

const cardShape = v.object({ id: laneId, key: v.pipe(v.string(), v.regex(PUBLIC_KEY)) });
const name = { help: 'What you call it.', position: 'word' } as const;

export const kinOf = (files: Files) => peersOf(files).filter(({ role, revokedAt }) => role === 'kin' && !revokedAt);
const hasKin = (home: Home) => kinOf(home).length > 0;

function findKin(files: Files, given: string): Peer {
  const found = kinOf(files).find((each) => each.name === given);
  if (found) return found;
  throw unknownName(
    'kin',
    given,
    kinOf(files).map((each) => each.name),
  );
}

const card = operation({
  name: 'kin card',
  summary: "Print this agent's card, for the owner of another to add. It holds no secret, and changes with the keeper.",
  parameters: {},
  async owner({ home }) {
    home.requireKeeper();
    const text = writeToken('card', { id: await agentId(home), key: home.signer?.publicKey });
    return { data: { card: text }, text };
  },
});

const add = operation({
  name: 'kin add',
  summary: "Exchange mail with another agent, whose owner adds this one's card too. Add it again to trust a new card.",
  parameters: {
    name,
    card: { help: 'From its `selfsame kin card`.' },
    remote: { help: 'The bifrost that you share with it, if that is not bifrost.remote.', optional: true },
  },
  owner: ({ home }, input) =>
    transact(home, async (tx) => {
      home.requireKeeper();
      const name = requireName(input.name, "a kin's name");
      const { id, key } = readToken('card', cardShape, input.card);
      const old = kinOf(tx).find((each) => each.name === name);
      const remote = input.remote === undefined ? old?.remote : remoteType.read(input.remote);
      if (input.remote !== undefined && (!remote || home.secrets().describe(remote)))
        throw new Refusal(`\`remote\` must be ${remoteType.expected}.`, undefined, 'usage');
      if (!remote && !home.settings['bifrost.remote'])
        throw new Refusal('There is no bifrost.', 'Give --remote, or set bifrost.remote.');
      if (old && old.lane !== id)
        throw new Refusal(`That is not the card of ${name}, but of another agent.`, 'Give it another name.');
      await changeRoster(tx, (roster) => {
        roster.peers = roster.peers.filter((each) => !(each.lane === id && each.revokedAt));
        const twin = roster.peers.find((each) => each.lane === id && each.name !== name);
        if (id === roster.id || twin) throw new Refusal(`That is the card of ${twin?.name ?? 'this very agent'}.`);
        addPeer(roster, { name, role: 'kin', lane: id, key, remote, since: iso(home.now()) });
      });
      await tx.commit(`Add the kin ${name}`);
      return {
        data: { name },
        text: `Added ${name}. Its mail comes to the inbox as a stranger's, and \`kin send ${name}\` writes to it.`,
      };
    }),
});

const remove = operation({
  name: 'kin remove',
  summary: 'Exchange no more mail with one.',
  parameters: { name },
  owner: ({ home }, input) =>
    transact(home, async (tx) => {
      const { name, lane } = findKin(tx, input.name);
      await changeRoster(tx, ({ peers }) =>
        Object.assign(peers.find((each) => each.lane === lane) as Peer, { revokedAt: iso(home.now()) }),
      );
      await tx.commit(`Remove the kin ${name}`);
      return { data: { name }, text: `Removed ${name}.` };
    }),
});

const list = operation({
  name: 'kin list',
  summary: 'List the kin: separate agents, which have no authority here.',
  help: {
    heading: 'copies',
    group: 'Separate agents that this one exchanges mail with: list, card, add, remove, send.',
  },
  parameters: {},
  isOn: hasKin,
  read({ home }) {
    const { heard } = lastRound(home);
    const data = kinOf(home).map(({ name, lane }) => ({
      name,
      heardAt: heard[lane] ?? null,
      undelivered: countSpooled(home, lane),
    }));
    const rows = data.map(({ name, heardAt, undelivered }) => [
      name,
      heardAt ? home.when(heardAt) : 'never',
      `${undelivered}`,
    ]);
    return {
      data,
      text: rows.length > 0 ? columns([['KIN', 'LAST HEARD', 'MAIL WITHOUT RECEIPT'], ...rows]) : 'There is no kin.',
    };
  },
});

interface Letter {
  to: string;
  text: string;
}

function prepare(home: Home, given: string, words: string): Letter {
  const { lane } = findKin(home, given);
  requireRoom(home, lane);
  return { to: lane, text: cleanWords(home, 'The message', words, MAIL_BYTES).text };
}

const post = (tx: Transaction, { to, text }: Letter) =>
  spool(tx, { to, from: readRoster(tx)?.id ?? '' }, { kind: 'mail', text });

const send = storing<Letter>()({
  name: 'kin send',
  summary: "Write to a kin. It is another owner's agent, so tell it nothing private.",
  parameters: { name, text: { help: 'The message.', position: 'prose' } },
  isOn: hasKin,
  kinds: ['work', 'talk'],
  async owner({ home }, input) {
    home.requireKeeper();
    const id = await transact(home, async (tx) => {
      const id = post(tx, prepare(home, input.name, input.text));
      await tx.commit(`Write to the kin ${input.name}`);
      return id;
    });
    const { problems } = await gather({ home });
    return {
      data: { id },
      text: `${problems.length > 0 ? 'Stored, to be sent' : 'Sent'} as ${id}.`,
      warnings: problems,
    };
  },
  wake({ home, earlier, store }, input) {
    if (earlier.length >= MAILS_A_WAKE) throw new Refusal(`A wake may write to kin ${MAILS_A_WAKE} times.`);
    store(prepare(home, input.name, input.text));
    return { data: { name: input.name }, text: `It goes to ${input.name} after this wake.` };
  },
  land({ tx, report }, letters) {
    const known = letters.filter(({ to }) => kinOf(tx).some(({ lane }) => lane === to));
    if (known.length > 0) report(`Wrote to kin: ${known.map((letter) => post(tx, letter)).join(', ')}.`);
  },
});

export const kinOperations = [list, card, add, remove, send];
