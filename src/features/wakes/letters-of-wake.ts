import { kindNamed } from '../../kernel/api/declared-kinds.ts';
import { lettersFolder } from '../../kernel/api/kind.ts';
import { datesOf, type WakeRecord } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Letter, lettersOf } from '../../kernel/records/letters.ts';

/** The letters that one wake left: the agent's, and then the runtime's if it wrote one. */
export function lettersOfWake(home: Home, record: WakeRecord): Letter[] {
  const { start } = record;
  const kind = kindNamed(home, start.kind, start.subject);
  const folder = [kind.archive?.(home, start.subject ?? ''), lettersFolder(kind, start)].filter(Boolean).join('/');
  return datesOf(record, home.settings.timezone)
    .flatMap((date) => lettersOf(home, folder, date))
    .filter((letter) => letter.wake === start.id);
}
