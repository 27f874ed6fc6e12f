import { resolve } from 'node:path';
import { writeWhole } from '../../base/files/files.ts';
import { fingerprintOf, newPrivateKey, PUBLIC_KEY, Signer, signerFor } from '../../base/git/signing.ts';
import { packageText } from '../../base/system/package.ts';
import { formatUsd, MINUTE } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { operation } from '../../kernel/api/operation.ts';
import { worstMonth } from '../../kernel/budget/allowance.ts';
import { createRepository } from '../../kernel/home/creation.ts';
import { emptySchedule, writeSchedule } from '../../kernel/records/schedule.ts';
import { renderSettings } from '../../kernel/settings/edit.ts';
import { SETTINGS_FILE } from '../../kernel/settings/parse.ts';
import { readToken } from '../bifrost/tokens.ts';
import { INVITE_PURPOSE } from '../lanes/inspect.ts';
import { Bifrost, laneRef } from '../lanes/lanes.ts';
import { laneOfKey } from '../lanes/roster.ts';
import { settingsAt } from '../remote/history.ts';
import { Remote } from '../remote/remote.ts';
import { exchangeAsBud, laneOf } from './exchange.ts';
import { inviteShape } from './inviting.ts';
import { type Membership, membershipOf, saveMembership } from './membership.ts';
import { fetchSelf, mirror } from './mirror.ts';
import { BUD_KEY } from './secrets.ts';

/** The keeper's settings that a bud starts with. The rest name the keeper's machine, its secrets or its jobs. */
const INHERITED =
  /^(timezone|engine|engines|kinds|prices|wake|budget|limits|gate|sandbox|tasks|transcripts|bifrost\.poll|tools\.(web|allow|deny))(\.|$)/;

const join = operation({
  name: 'bud join',
  summary:
    "Make a bud: a read-only copy of the self that runs wakes. It starts with the keeper's engine and caps, as its own.",
  parameters: {
    dir: { help: 'A new or empty folder.', position: 'word' },
    invite: { help: "From the keeper's `selfsame bud invite`." },
  },
  async owner({ folder, runtime }, input) {
    const invite = readToken('invite', inviteShape, input.invite);
    const { name, keeper, branch } = invite;
    const inviter = signerFor(invite.secret);
    const key = newPrivateKey();
    if (!inviter) throw new Refusal('That invite is damaged.', undefined, 'usage');
    const signer = new Signer(key);
    const address = { to: invite.agent, from: laneOfKey(inviter.publicKey) };
    const membership: Membership = {
      name,
      address,
      keeper,
      branch,
      proof: inviter.sign(INVITE_PURPOSE, signer.publicKey),
    };

    const home = await createRepository(resolve(folder, input.dir), runtime, async (tx) => {
      const { home } = tx;
      const bifrost = new Bifrost(home, invite.bifrost);
      if ((await bifrost.remote.refs(laneRef(address)))[0])
        throw new Refusal(
          'That invite has been used.',
          'Each bud needs its own: `selfsame bud invite NAME` at the keeper.',
        );
      const self = await fetchSelf(home, new Remote(home, invite.self, { longest: 10 * MINUTE }), membership);
      const inherited = (await settingsAt(home, self.cache, self.commit)).entries.filter(({ key }) =>
        INHERITED.test(key),
      );
      const own = { 'sync.remote': invite.self, 'bifrost.remote': invite.bifrost, 'night.at': 'off' };
      tx.write(
        SETTINGS_FILE,
        renderSettings(home.schema, { ...Object.fromEntries(inherited.map(({ key, value }) => [key, value])), ...own }),
      );
      tx.write('working.md', packageText('templates/working.md'));
      writeSchedule(tx, emptySchedule());
      await mirror(tx, self);
      writeWhole(home.state(BUD_KEY), key, { mode: 0o600, durable: true });
      await bifrost.send(signer, [laneOf(home, membership)], true);
      saveMembership(home, { ...membership, self: self.commit });
      await tx.commit(`Join as the bud ${name}`, 'owner', { isMirror: true });
    });
    const lines = [
      `${home.root} is the bud ${name}. It trusts the keeper's key ${fingerprintOf(keeper)}.`,
      `Its engine (${home.settings['engine.kind']}) and its caps are in its own selfsame.yaml. Its worst month is ${formatUsd(worstMonth(home.settings, home.settings['chat.replies']).usd)}, on top of the keeper's.`,
      'Next, in that folder: `selfsame doctor`, and then `selfsame run`, which asks the keeper for tasks.',
    ];
    return { data: { name, home: home.root, role: 'bud' }, text: lines.join('\n') };
  },
});

const trust = operation({
  name: 'bud trust',
  summary:
    'At a bud: follow a new keeper. Take the key from what `keeper claim` printed, and never from the repository.',
  parameters: { key: { help: 'Such as "ssh-ed25519 AAAA…".', position: 'prose', isNeverPiped: true } },
  async owner({ home }, input) {
    membershipOf(home);
    const keeper = input.key.trim();
    if (!PUBLIC_KEY.test(keeper))
      throw new Refusal('That is not a public key.', 'One begins with `ssh-ed25519 AAAA`.', 'usage');
    const { problems, warnings } = await exchangeAsBud(home, {}, { keeper, self: undefined, quietUntil: undefined });
    return {
      data: { keeper },
      text: `It now trusts ${fingerprintOf(keeper)}, and no other key.`,
      warnings: [...problems, ...warnings],
    };
  },
});

export const joiningOperations = [join, trust];
