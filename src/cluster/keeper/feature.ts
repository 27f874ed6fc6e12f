import { lookAt, writeWhole } from '../../base/files/files.ts';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { nameSome } from '../../base/text/text.ts';
import { isNight } from '../../features/scheduler/pulse.ts';
import { describeRecovery } from '../../features/scheduler/report.ts';
import type { Feature } from '../../kernel/api/feature.ts';
import { type OwnerContext, operation, type Reply } from '../../kernel/api/operation.ts';
import type { ScheduledJob } from '../../kernel/api/schedule.ts';
import type { Home } from '../../kernel/home/home.ts';
import { KEEPER_FILE } from '../../kernel/home/keeper.ts';
import { describeReplacement, type NonKeeperRole, ROLE_ADVICE, type RoleAdvice } from '../../kernel/home/role.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { WRITER } from '../../kernel/records/slots.ts';
import type { Landed } from '../../kernel/wake/land.ts';
import { asWriter, inSlot, needsRecovery } from '../../kernel/wake/recover.ts';
import { exchangeAsBud } from '../buds/exchange.ts';
import { keeperClaim } from './claim.ts';
import { mergeInto } from './history.ts';
import { historyOperations } from './history-operations.ts';
import { type Origin, originOf } from './lease.ts';
import { publish, refuseAsReplaced, requireLease } from './publish.ts';
import { SYNC_SETTINGS } from './settings.ts';

const LAST_LOOK = 'lease-seen';
const LOOK_EVERY = 10 * MINUTE;

/** The owner names the commit, so that nothing which was pushed since they looked comes in with it. */
async function accept(home: Home, origin: Origin, given: string): Promise<string[]> {
  const { tip = '' } = await requireLease(home, origin);
  if (!/^[0-9a-f]{7,40}$/.test(given) || !tip.startsWith(given))
    throw new Refusal(`${origin.name} is not at that commit.`, '`selfsame sync` says where it is, and what it has.');
  if (await home.repository.isAncestor(tip)) return [];
  return transact(home, async (tx) => {
    const keeper = tx.blob(KEEPER_FILE);
    const conflicts = await mergeInto(tx, tip);
    tx.put(KEEPER_FILE, keeper);
    await tx.commit(`Accept ${tip.slice(0, 12)} from ${origin.name}`, 'owner', { merges: tip, evenIfEmpty: true });
    return conflicts.length > 0
      ? [
          `Both had changed ${nameSome(conflicts, 10)}. This home's versions stand, and the others are in ${tip.slice(0, 12)}.`,
        ]
      : [];
  });
}

/** A wake that was killed banks its work only once it has landed, and until then the keeper's night waits for it. */
async function syncBud({ home, interruption, say }: OwnerContext): Promise<Reply> {
  const signal = interruption();
  const afterRecovery = (landed: Landed[]) => {
    for (const each of landed) say(describeRecovery(each));
    return exchangeAsBud(home, { signal }, { wakingUntil: undefined });
  };
  const sat = needsRecovery(home) ? await inSlot({ home }, WRITER, afterRecovery) : undefined;
  const { problems, warnings, ...data } = sat?.result ?? (await exchangeAsBud(home, { signal }));
  const text = `Its copy of the self is at ${data.self?.slice(0, 7)}. ${data.waiting} of its notes wait for a receipt.`;
  return { data, text, warnings: [...problems, ...warnings], failed: problems.length > 0 };
}

const sync = operation({
  name: 'sync',
  summary:
    'Push the home to sync.remote now, as each night does. At a bud: fetch the self, and deliver what is banked.',
  parameters: { accept: { help: 'First merge what the remote has, up to this commit, on your word.', optional: true } },
  async owner(owner, input) {
    const { home, interruption } = owner;
    home.requireValidSettings();
    if (home.isBud && input.accept === undefined) return syncBud(owner);
    const { role } = home;
    if (role.kind === 'replaced') {
      await asWriter({ home }, () => {}).catch(() => {});
      return refuseAsReplaced(home, role.successor);
    }
    home.requireKeeper();
    const origin = originOf(home, { signal: interruption() });
    if (!origin) throw new Refusal('sync.remote is not set.', 'Set it with `selfsame config set sync.remote URL`.');
    if (isNight(home)) throw new Refusal('The night is running, and syncs when its fold is over.', undefined, 'busy');
    const warnings = input.accept === undefined ? [] : await accept(home, origin, input.accept);
    const { commit, pushed } = await publish(home, origin);
    const text = pushed ? `Pushed ${commit.slice(0, 7)} to ${origin.name}.` : `${origin.name} has everything already.`;
    return { data: { remote: origin.name, commit, pushed }, text, warnings };
  },
});

/** So that a keeper which was replaced stops spending long before its next night. */
function jobs(home: Home): ScheduledJob[] {
  if (!home.settings['sync.remote'] || home.role.kind !== 'keeper') return [];
  const age = Math.abs(Date.now() - (lookAt(home.state(LAST_LOOK))?.mtimeMs ?? 0));
  const run: ScheduledJob['run'] = async ({ signal, say }) => {
    writeWhole(home.state(LAST_LOOK), '');
    const origin = originOf(home, { signal, longest: 20 * SECOND });
    // A remote that cannot be reached is no reason to stop, and the next sync reports it.
    if (origin) await requireLease(home, origin).catch((error) => !home.actsAsKeeper && say(explain(error)));
    return true;
  };
  return [
    {
      at: age >= LOOK_EVERY ? 0 : home.now() + LOOK_EVERY - age,
      isUrgent: true,
      needsNoWake: true,
      isChore: true,
      run,
    },
  ];
}

function adviseOnRole({ kind }: NonKeeperRole): RoleAdvice | undefined {
  if (kind === 'replaced')
    return {
      hint: '`selfsame sync` here banks what it had not published. To be the keeper again, clone the home afresh and claim that.',
    };
  if (kind === 'clone')
    return { hint: 'To carry on from here, stop the agent wherever else it runs and run `selfsame keeper claim`.' };
  return undefined;
}

/** The one writer, and its remote. */
export const keeping: Feature = {
  name: 'keeper',
  settings: SYNC_SETTINGS,
  operations: [sync, keeperClaim, ...historyOperations],
  schedule: { jobs },
  status: ({ role }) => ({ problems: role.kind === 'replaced' ? [describeReplacement(role.successor)] : [] }),
  provides: [ROLE_ADVICE.provide(adviseOnRole)],
};
