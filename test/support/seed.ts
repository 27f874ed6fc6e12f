import { iso } from '../../src/base/time/time.ts';
import { addToBacklog } from '../../src/features/night/backlog.ts';
import { systemRuntime } from '../../src/features.ts';
import { appendRow } from '../../src/kernel/budget/ledger.ts';
import { Home } from '../../src/kernel/home/home.ts';
import { transact } from '../../src/kernel/home/transaction.ts';
import { appendLetter } from '../../src/kernel/records/letters.ts';
import { storeTranscript } from '../../src/kernel/records/transcripts.ts';

const filler = (words) => 'we checked the harbour crates and wrote down their weight '.repeat(words / 10);

/** Records yesterday's wakes without running them, each with a letter of 250 words and a transcript of 6 KB. */
export function seedDay(root, env, count, prose = filler) {
  const yesterday = Date.parse(iso(Date.now() - 86_400_000).slice(0, 10));
  let now = yesterday;
  const home = Home.find(root, { ...systemRuntime, now: () => now, random: Math.random, env });
  return transact(home, async (tx) => {
    const [base, reserved] = [await home.repository.head(), { usd: 0, tokens: 0, minutes: 0, wakes: 1 }];
    for (let index = 0; index < count; index++) {
      now = yesterday + index * 600_000;
      const at = iso(now);
      const id = `${at.slice(0, 16).replace(/[-:]/g, '').replace('T', '-')}-${index.toString(16).padStart(4, '0')}`;
      const engine = { engine: 'command', model: null, metering: 'none' };
      appendRow(tx, {
        event: 'start',
        id,
        at,
        kind: 'work',
        purpose: 'self',
        cause: 'a test',
        ...engine,
        base,
        reserved,
      });
      const ending = {
        outcome: 'done',
        reason: null,
        summary: 'A day',
        usage: { usd: 0, tokens: 0 },
        charged: reserved,
      };
      appendRow(tx, { event: 'end', id, at, ...ending, landed: 0, held: [], notes: [], nextWakeAt: null });
      appendLetter(tx, 'letters', id, 'agent', `Letter ${index} begins: ${prose(240)} and letter ${index} ends.`);
      storeTranscript(
        tx,
        id,
        Array.from({ length: 20 }, () => ({ type: 'did', tool: 'Bash', detail: prose(50) })),
      );
      addToBacklog(tx, [{ id, at }]);
    }
    await tx.commit('A day');
  });
}
