// Records which of the owner's messages have had their reminders set. A reminder's own file cannot show that, since it
// is removed on delivery.

import * as v from 'valibot';
import { parseJson } from '../../base/files/files.ts';
import { dictionary, readShape } from '../../base/files/shapes.ts';
import { DAY } from '../../base/text/quantity.ts';
import { iso } from '../../base/time/time.ts';
import { instant } from '../../kernel/budget/ledger.ts';
import type { Files } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { inboxes, mailById } from '../mail/mail.ts';
import { REMINDER_PATHS } from './paths.ts';

const FILE = 'ledger/reminders.json';
/** How long an entry is kept if its message is in no inbox. A talk needs its entry until it has landed. */
const KEPT = 2 * DAY;

const entry = v.object({
  at: instant,
  /** The times that somebody has set a reminder for. */
  set: v.array(instant),
  /** The runtime has handled every other request in the message. */
  isSettled: v.boolean(),
});

type Entry = v.InferOutput<typeof entry>;

/** By the id of the owner's message. */
export function readHandledMessages(files: Files): Map<string, Entry> {
  const all = readShape(dictionary(entry), parseJson(files.text(FILE) ?? '{}'));
  return new Map(Object.entries(all ?? {}));
}

function change(tx: Transaction, from: string, changed: (old: Entry) => Partial<Entry>): void {
  const { home } = tx;
  const all = readHandledMessages(tx);
  const old = all.get(from) ?? { at: iso(home.now()), set: [], isSettled: false };
  const kept = [...all.set(from, { ...old, ...changed(old) })].filter(
    ([id, { at }]) => home.now() - Date.parse(at) < KEPT || inboxes(home).some((box) => mailById(home, box, id)),
  );
  tx.as(REMINDER_PATHS).write(FILE, `${JSON.stringify(Object.fromEntries(kept), null, 2)}\n`);
}

export function recordReminderSet(tx: Transaction, from: string, at: number): void {
  change(tx, from, ({ set }) => ({ set: [...set, iso(at)] }));
}

export function recordHandled(tx: Transaction, from: string): void {
  change(tx, from, () => ({ isSettled: true }));
}
