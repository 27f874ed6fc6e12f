// The owner's messages, however they came: where each can be found again, and which still wait for a fold.

import * as z from 'zod/mini';
import { jsonLines, listFolder, parseJson, readJson, removeAll, writeWhole } from '../../base/files/files.ts';
import { blobId } from '../../base/git/git.ts';
import { DAY } from '../../base/text/quantity.ts';
import { isFromConversation } from '../../kernel/directives/source.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { type Box, findFinished, type Mail, mailById, routineInbox } from './mail.ts';

export interface Said {
  /** A message's id, or `C-` and eight digits for what was typed in a chat or a talk. */
  id: string;
  at: string;
  text: string;
  /** The routine that it was sent to. */
  routine?: string;
  /** What it answers, which is not the owner's word. */
  question?: string;
  /** It is known only from an engine's own record of a talk, which the wake could have written. */
  isUnvouched?: true;
}

const KEPT_AFTER_FOLD = 30 * DAY;

/** The same for the same key, so that what is heard twice is kept once. */
export const conversationId = (key: string) => `C-${blobId(Buffer.from(key)).slice(0, 8)}`;

/** Outside the home, so that no wake but the fold is shown casual talk. */
const conversationPath = (home: Home, id: string) => home.state('said', `${id}.json`);

export function keepConversation(home: Home, said: Said): void {
  writeWhole(conversationPath(home, said.id), JSON.stringify(said), { mode: 0o600, durable: true });
}

export function saidIn({ id, from, at, text, question, about }: Mail, box: Box): Said | undefined {
  return from === 'owner' ? { id, at, text, routine: box.split('/')[2], question: question ?? about } : undefined;
}

/** A message of the owner's, also one that has left the inbox. */
export function findSaid(home: Home, given: string): Said | undefined {
  const id = given.trim().replace(/^([mc])(-[0-9a-f]+)$/i, (_, kind, rest) => kind.toUpperCase() + rest.toLowerCase());
  if (isFromConversation(id)) {
    const path = home.findInState('said', `${id}.json`);
    return path ? readJson<Said>(path) : undefined;
  }
  for (const box of ['inbox' as const, ...home.list('inbox/routines').map(routineInbox)]) {
    const mail = mailById(home, box, id) ?? findFinished(home, box, id);
    if (mail) return saidIn(mail, box);
  }
  return undefined;
}

const UNACCOUNTED = 'ledger/unaccounted.jsonl';

export const unaccounted = z.object({
  id: z.string(),
  /** How many folds have been shown it. */
  shown: z.number(),
});

export type Unaccounted = z.infer<typeof unaccounted>;

/** Oldest first. */
export function readUnaccounted(files: Files): Unaccounted[] {
  return (files.text(UNACCOUNTED)?.split('\n') ?? []).flatMap(
    (line) => unaccounted.safeParse(parseJson(line)).data ?? [],
  );
}

export function writeUnaccounted(tx: Transaction, rows: Unaccounted[]): void {
  if (rows.length > 0) tx.write(UNACCOUNTED, jsonLines(rows));
  else tx.remove(UNACCOUNTED);
}

/** A bud has no night. */
export function awaitFold(tx: Transaction, id: string): void {
  if (!tx.home.isBud && !tx.text(UNACCOUNTED)?.includes(JSON.stringify(id)))
    tx.append(UNACCOUNTED, jsonLines([{ id, shown: 0 }]));
}

/** Until then a fold that is undone can be shown them again. */
export function forgetOldConversations(tx: Transaction): void {
  const { home } = tx;
  const waiting = new Set(readUnaccounted(home).map(({ id }) => id));
  for (const id of listFolder(home.state('said')).map((name) => name.replace(/\.json$/, ''))) {
    const said = isFromConversation(id) && !waiting.has(id) ? findSaid(home, id) : undefined;
    if (said && home.now() - Date.parse(said.at) > KEPT_AFTER_FOLD) removeAll(conversationPath(home, id));
  }
}
