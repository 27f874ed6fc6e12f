// What the owner typed in a talk.
import { setTimeout as sleep } from 'node:timers/promises';
import { oneLine } from '../../base/text/text.ts';
import type { StartRow } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import type { RunFolder } from '../../kernel/records/run-folder.ts';
import { TYPED } from '../../kernel/wake/typed-input.ts';
import { findPassage } from '../mail/passages.ts';
import { conversationId, type Said } from '../mail/said.ts';
import { TALK } from '../wakes/kinds.ts';
import { receive } from './undecided.ts';

/**
 * The runtime vouches for what it read from the terminal itself. An engine with an interface of its own reads that
 * instead, and reports it in a transcript that the wake can write to.
 */
function saidInTalk(home: Home, wake: StartRow, run: RunFolder): Said[] {
  const typed = run.requests<string>(TYPED);
  const texts = typed.length > 0 ? typed : run.events().flatMap((event) => (event.type === 'heard' ? event.text : []));
  const secrets = home.secrets();
  return texts.map((text, index) => ({
    id: conversationId(`${wake.id} ${index}`),
    at: wake.at,
    text: secrets.redactWords(text),
    ...(typed.length === 0 && { isUnvouched: true }),
  }));
}

/** An engine's transcript is read a moment after it is written, so this waits a little for the words to be there. */
export async function saidSoFar(home: Home, wake: StartRow, run: RunFolder, words: string): Promise<Said[]> {
  for (let tries = 0; ; tries++) {
    const all = saidInTalk(home, wake, run);
    if (tries === 10 || run.requests(TYPED).length > 0 || all.some(({ text }) => findPassage(text, words))) return all;
    await sleep(200);
  }
}

export function receiveTalk(tx: Transaction, wake: StartRow, run: RunFolder): string[] {
  const marked =
    wake.kind === TALK.name
      ? saidInTalk(tx.home, wake, run).flatMap((said) => receive(tx, said, { isLate: true }))
      : [];
  return marked.map(
    ({ id, text }) =>
      `"${oneLine(text, 100)}" sounds lasting, and is in every briefing until it is decided: selfsame directive confirm|decline ${id}`,
  );
}
