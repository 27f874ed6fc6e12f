import { describeRecovery } from '../../features/scheduler/report.ts';
import type { OwnerContext, Reply } from '../../kernel/api/operation.ts';
import type { OperationOverride } from '../../kernel/api/owner-call.ts';
import { WRITER } from '../../kernel/records/slots.ts';
import type { Landed } from '../../kernel/wake/land.ts';
import { inSlot, needsRecovery } from '../../kernel/wake/recover.ts';
import { exchangeAsBud } from './exchange.ts';

/** A wake that was killed banks its work only once it has landed, and until then the keeper's night waits for it. */
async function syncBud({ home, interruption, say }: OwnerContext): Promise<Reply> {
  home.requireValidSettings();
  const signal = interruption();
  const afterRecovery = (landed: Landed[]) => {
    for (const each of landed) say(describeRecovery(each));
    return exchangeAsBud(home, { signal }, { wakingUntil: undefined });
  };
  const sat = needsRecovery(home) ? await inSlot({ home }, WRITER, afterRecovery) : undefined;
  const { problems, warnings, ...data } = sat?.result ?? (await exchangeAsBud(home, { signal }));
  const text = `This bud's copy of the self is at ${data.self?.slice(0, 7)}. ${data.waiting} of its notes wait for a receipt.`;
  return { data, text, warnings: [...problems, ...warnings], failed: problems.length > 0 };
}

/** At a bud, `sync` exchanges notes with the keeper. With `--accept` the usual code runs, and refuses. */
export const syncOverride: OperationOverride = {
  covers: ({ name }) => name === 'sync',
  answer: (owner, _operation, { accept }) => (owner.home.isBud && accept === undefined ? syncBud(owner) : undefined),
};
