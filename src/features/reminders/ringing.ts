// A reminder's way to the owner. It takes no model and no slot, so nothing that holds up a wake holds it up.

import { formatDuration, MINUTE } from '../../base/text/quantity.ts';
import { describeDay, iso } from '../../base/time/time.ts';
import type { ScheduledJob } from '../../kernel/api/schedule.ts';
import { nextActive } from '../../kernel/budget/active-hours.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { readSchedule } from '../../kernel/records/schedule.ts';
import { sendOnce } from '../alerts/alerts.ts';
import { archive, listMail, post } from '../mail/mail.ts';
import { isOwners, type Reminder, readReminders, removeReminder, writeReminder } from './reminders.ts';
import { describeRepeat, nextRepeat } from './repeat.ts';

/** One that the owner did not ask for keeps to the active hours, and waits out a pause. */
export function ringsAt(home: Home, reminder: Reminder): number {
  if (isOwners(reminder)) return reminder.at;
  if (readSchedule(home)?.paused) return Number.POSITIVE_INFINITY;
  const now = home.now();
  const opening = nextActive(Math.max(reminder.at, now), home.settings);
  return opening > now ? opening : reminder.at;
}

function wordsOf(home: Home, reminder: Reminder, now: number): string {
  const { id, text, at, first, repeat } = reminder;
  const { timezone } = home.settings;
  const cause = isOwners(reminder) ? 'selfsame was not running' : 'the agent was not active';
  const notes = [
    now - at > MINUTE &&
      `This is ${formatDuration(now - at)} late: it was due on ${describeDay(at, timezone)}, when ${cause}.`,
    repeat && nextRepeat(repeat, first, at, timezone) <= now && 'It stands for all that were missed since.',
    repeat && `It repeats every ${describeRepeat(repeat)}. To end that: \`selfsame reminders cancel ${id}\``,
  ].filter(Boolean);
  const heading = isOwners(reminder) ? 'Reminder' : 'Reminder from the agent';
  return home.secrets().redact([`${heading}: ${text}`, notes.join(' ')].filter(Boolean).join('\n\n'));
}

/** The same for the same time of the same reminder, so that every channel knows a second try for one. */
const mailIdOf = ({ id, at }: Reminder) => `${id}-${iso(at).slice(0, 16).replace(/\D/g, '')}`;

function record(tx: Transaction, reminder: Reminder, text: string, now: number): void {
  const { home } = tx;
  const { id, first, repeat } = reminder;
  // An owner who never tidies the outbox has only the latest of a series there.
  const earlier = repeat ? listMail(home, 'outbox').filter((mail) => mail.id.startsWith(`${id}-`)) : [];
  for (const mail of earlier) archive(tx, 'outbox', mail, 'the runtime, unread');
  post(tx, 'outbox', { id: mailIdOf(reminder), from: 'selfsame', at: iso(now), kind: 'reminder', text });
  if (repeat) writeReminder(tx, { ...reminder, at: nextRepeat(repeat, first, now, home.settings.timezone) });
  else removeReminder(tx, reminder);
}

async function ring(home: Home): Promise<boolean> {
  const now = home.now();
  const due = readReminders(home).reminders.filter((reminder) => ringsAt(home, reminder) <= now);
  if (due.length === 0) return false;
  const notices = due.map((each) => ({ id: mailIdOf(each), key: 'reminder', text: wordsOf(home, each, now) }));
  // It reaches the outbox in the commit that takes it off the list, so no crash can lose it or bring it twice.
  return sendOnce(home, notices, () =>
    transact(home, async (tx) => {
      const rung = readReminders(home, tx).reminders.flatMap((reminder) => {
        const notice = notices.find(({ id }) => id === mailIdOf(reminder));
        if (notice) record(tx, reminder, notice.text, now);
        return notice ? reminder.id : [];
      });
      await tx.commit(`Ring ${rung.slice(0, 5).join(', ')}`, 'selfsame');
    }),
  );
}

export function ringJobs(home: Home): ScheduledJob[] {
  const at = Math.min(...readReminders(home).reminders.map((reminder) => ringsAt(home, reminder)));
  return Number.isFinite(at) ? [{ at, run: () => ring(home) }] : [];
}
