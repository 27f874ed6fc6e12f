// Setting a reminder, within the limits on whoever sets it.

import { DAY, formatDuration, MINUTE } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { sameWords } from '../../kernel/home/clean-words.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { daemonState } from '../scheduler/heartbeat.ts';
import { noteSet } from './answered.ts';
import {
  isOwners,
  newReminderId,
  type Reminder,
  RUNTIME,
  readReminders,
  SHORTEST_REPEAT,
  writeReminder,
} from './reminders.ts';
import { isMoreOftenThan } from './repeat.ts';
import type { Timing } from './timing.ts';

export const MOST = { all: 200, unasked: 10, perRequest: 10, bytes: 2048 };

type Wanted = Timing & Pick<Reminder, 'text' | 'by' | 'from'>;

export const isSameMinute = (one: number, other: number) => Math.abs(one - other) < MINUTE;

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];

/** Nearly all of its words are in the request. In doubt, two reminders are better than none. */
export function isAskedBy(request: string, text: string): boolean {
  const [asked, words] = [wordsOf(request), wordsOf(text)];
  return words.filter((word) => asked.includes(word)).length > 0.7 * words.length;
}

function requireRoom(all: Reminder[], wanted: Wanted): void {
  const hint = '`reminders cancel ID` ends one.';
  if (all.length >= MOST.all) throw new Refusal(`There may be ${MOST.all} reminders.`, hint);
  if (!isOwners(wanted) && all.filter((each) => !isOwners(each)).length >= MOST.unasked)
    throw new Refusal(`You may have ${MOST.unasked} reminders that the owner did not ask for.`, hint);
  if (wanted.from && all.filter(({ from }) => from === wanted.from).length >= MOST.perRequest)
    throw new Refusal(`One message of the owner's may give ${MOST.perRequest} reminders.`, hint);
}

/** The runtime's reading of a request gives way to a wake's, which has understood the words. */
function replacedBy(wanted: Wanted, all: Reminder[]): Reminder | undefined {
  const distance = ({ at }: Reminder) => Math.abs(at - wanted.first);
  const twin = all.find((each) => isSameMinute(each.at, wanted.first) && sameWords(each.text, wanted.text));
  if (twin || wanted.by === RUNTIME) return twin;
  const answers = (guess: Reminder) =>
    guess.from === wanted.from ? distance(guess) < DAY : distance(guess) < MINUTE && isAskedBy(guess.text, wanted.text);
  return all
    .filter((each) => each.by === RUNTIME && answers(each))
    .sort((one, other) => distance(one) - distance(other))[0];
}

export function setReminder(tx: Transaction, wanted: Wanted): Reminder {
  const all = readReminders(tx.home, tx).reminders;
  const shortest = isOwners(wanted) ? SHORTEST_REPEAT : DAY;
  if (wanted.repeat && isMoreOftenThan(wanted.repeat, shortest)) {
    const whose = isOwners(wanted) ? 'A reminder' : 'A reminder that the owner did not ask for';
    throw new Refusal(`${whose} may repeat at most every ${formatDuration(shortest)}.`);
  }
  const old = replacedBy(wanted, all);
  // A wake that repeats a reminder of the owner's changes nothing about it, and does not make it its own.
  if (old && old.by !== RUNTIME && isOwners(old) && !isOwners(wanted)) return old;
  if (!old) requireRoom(all, wanted);
  const reminder = { ...wanted, id: old?.id ?? newReminderId(tx), at: wanted.first, from: wanted.from ?? old?.from };
  writeReminder(tx, reminder);
  if (reminder.from && reminder.by !== RUNTIME) noteSet(tx, reminder.from, reminder.at);
  return reminder;
}

/** Empty, or a sentence for whoever has just set one. In a fleet, a worker comes for it. */
export function daemonWarning(home: Home): string {
  if (home.role.kind === 'worker' || daemonState(home).state === 'running') return '';
  return ' The daemon is not running, and without it no reminder is on time. The owner starts it with `selfsame run` or `selfsame service install`.';
}
