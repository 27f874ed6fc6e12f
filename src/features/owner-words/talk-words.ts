// What the owner typed in a talk.
import { setTimeout as sleep } from 'node:timers/promises';
import { oneLine } from '../../base/text/text.ts';
import type { StartRow } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import type { RunFolder } from '../../kernel/records/run-folder.ts';
import { TYPED } from '../../kernel/wake/typed-input.ts';
import { conversationId, type OwnerMessage } from '../mail/owner-messages.ts';
import { findPassage } from '../mail/passages.ts';
import { TALK } from '../wakes/kinds.ts';
import { receiveOwnerMessage } from './undecided.ts';

/**
 * The messages typed in a talk. Those that the runtime read from the terminal are certainly the owner's. An engine with
 * its own interface reports them in a transcript that the wake can write to, so those are marked as unvouched.
 */
function messagesInTalk(home: Home, wake: StartRow, run: RunFolder): OwnerMessage[] {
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
export async function talkMessagesSoFar(
  home: Home,
  wake: StartRow,
  run: RunFolder,
  words: string,
): Promise<OwnerMessage[]> {
  for (let tries = 0; ; tries++) {
    const all = messagesInTalk(home, wake, run);
    if (tries === 10 || run.requests(TYPED).length > 0 || all.some(({ text }) => findPassage(text, words))) return all;
    await sleep(200);
  }
}

export function receiveTalk(tx: Transaction, wake: StartRow, run: RunFolder): string[] {
  const marked =
    wake.kind === TALK.name
      ? messagesInTalk(tx.home, wake, run).flatMap((message) => receiveOwnerMessage(tx, message, { isLate: true }))
      : [];
  return marked.map(
    ({ id, text }) =>
      `"${oneLine(text, 100)}" sounds lasting, and is in every briefing until it is decided: selfsame directive confirm|decline ${id}`,
  );
}
