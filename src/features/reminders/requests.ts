// The owner asks for a reminder in plain words, and the agent may forget to set it. Then the runtime does, and says so.

import { MINUTE } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import type { ScheduledJob } from '../../kernel/api/schedule.ts';
import type { StartRow } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import type { WakeFacts } from '../../kernel/records/wake-facts.ts';
import { asksForReminder } from '../mail/cues.ts';
import { inboxes, inboxOf, listMail, type Mailbox, newMailId, postMail } from '../mail/mail.ts';
import { ownSentences } from '../mail/own-words.ts';
import { readHandledMessages, recordHandled } from './handled-messages.ts';
import {
  BY_RUNTIME,
  describeTiming,
  isOwnersReminder,
  type Reminder,
  readReminders,
  writeReminder,
} from './reminders.ts';
import { isAskedBy, isSameMinute, setReminder } from './set-reminder.ts';
import { type Timing, timingIn } from './timing.ts';

/** How long the agent has to set a reminder before the runtime does. */
const GRACE = 15 * MINUTE;
/** The runtime also steps in this long before the reminder is due. */
const LEAD_TIME = 10 * MINUTE;
const QUOTED_CHARACTERS = 500;

/** A message of the owner's, or all that they typed in a talk, in which to look for requests. */
export interface OwnerText {
  id: string;
  at: number;
  text: string;
}

/** One sentence that asks for a reminder, with the time that it names, if any. */
interface Request {
  sentence: string;
  timing: Timing | undefined;
}

const NAMES_A_REMINDER = /\b(remind\w*|forget)\b/i;
const CALLS_OFF =
  /\b(?:do not|don['’]?t|never|stop|no need to|needn['’]?t)(?: \w+){0,2} (?:remind|ping|nudge|nag|wake|tell|message|text|alert)|\b(?:cancel|delete|remove|drop|thanks for|thank you for) (?:the|that|this|my|a)(?: \w+)? reminder/i;
const AWAITS_AN_EVENT = /\b(?:if|when|whenever|once|as soon as)\b/i;
/** "Remind me, what was the port?" wants an answer now. */
const ASKS_ABOUT_SOMETHING =
  /\bremind me(?: again)?(?:[,:]? (?:what|how|why|where|who|which)\b|[,:] .*\?$| of\b.*\?$)|^(?:was|is|did|what|why|where)\b.*\breminder\b.*\?$/i;

/**
 * `asksForReminder` also matches "cancel that reminder" and "ping me if it fails", neither of which needs a timed
 * reminder.
 */
function needsReminder({ sentence, timing }: Request): boolean {
  if (CALLS_OFF.test(sentence) || (!timing && ASKS_ABOUT_SOMETHING.test(sentence))) return false;
  return NAMES_A_REMINDER.test(sentence) || (Boolean(timing) && !AWAITS_AN_EVENT.test(sentence));
}

/** A request without a time may have it in the sentence beside it: "The call is on Friday at 9. Remind me." */
function requestsIn(home: Home, { at, text }: OwnerText): Request[] {
  if (!asksForReminder(text)) return [];
  const sentences = ownSentences(text);
  const read = (sentence: string) => ({ sentence, timing: timingIn(sentence, at, home.settings.timezone) });
  const requests = sentences.filter(asksForReminder).map(read).filter(needsReminder);
  const isLoneAndUntimed = requests.length === 1 && !requests[0]?.timing && sentences.length <= 3;
  return isLoneAndUntimed ? [read(sentences.join(' '))] : requests;
}

/**
 * The requests that have no reminder. A wake may have read a time better than the runtime, so as many reminders as
 * requests count as all of them.
 */
function unanswered(requests: Request[], set: number[]): Request[] {
  if (set.length >= requests.length) return [];
  return requests.filter(({ timing }) => !timing || !set.some((at) => isSameMinute(at, timing.first)));
}

/** What came of one `Request`: a reminder, or the reason why there is none. */
export interface RequestOutcome {
  sentence: string;
  reminder?: Reminder;
  /** Why no reminder was set. */
  fault?: string;
}

/** Sets a reminder for each request in these words that has none. */
export function setFromWords(tx: Transaction, words: OwnerText): RequestOutcome[] {
  const { home } = tx;
  const known = readHandledMessages(tx).get(words.id);
  const requests = known?.isSettled ? [] : requestsIn(home, words);
  if (requests.length === 0) return [];
  recordHandled(tx, words.id);
  return unanswered(requests, known?.set.map(Date.parse) ?? []).flatMap(({ timing, ...request }): RequestOutcome[] => {
    const sentence = oneLine(home.secrets().redact(request.sentence), QUOTED_CHARACTERS);
    if (!timing) return [{ sentence, fault: 'It names no time that selfsame can be sure of.' }];
    // A wake may have set this reminder, and only left out which message asked for it.
    const same = readReminders(home, tx).reminders.find(
      (each) => each.by !== BY_RUNTIME && isSameMinute(each.at, timing.first) && isAskedBy(sentence, each.text),
    );
    if (same) {
      if (!isOwnersReminder(same)) writeReminder(tx, { ...same, from: words.id });
      return [];
    }
    try {
      return [{ sentence, reminder: setReminder(tx, { ...timing, text: sentence, by: BY_RUNTIME, from: words.id }) }];
    } catch (error) {
      if (error instanceof Refusal) return [{ sentence, fault: explain(error) }];
      throw error;
    }
  });
}

function describeOutcome(home: Home, { sentence, reminder, fault }: RequestOutcome): string {
  const explanation = reminder
    ? `The agent had set no reminder, so selfsame has set ${reminder.id}, for ${describeTiming(home, reminder)}. If that is wrong: \`selfsame reminders cancel ${reminder.id}\``
    : `No reminder is set for that. ${fault} To set one: \`selfsame remind TEXT --at TIME\``;
  return `You wrote: "${sentence}"\n\n${explanation}`;
}

function setAndTellOwner(tx: Transaction, words: OwnerText): void {
  const { home } = tx;
  const text = setFromWords(tx, words)
    .map((outcome) => describeOutcome(home, outcome))
    .join('\n\n');
  const at = iso(home.now());
  if (text) postMail(tx, 'outbox', { id: newMailId(home, 'message', tx), from: 'selfsame', at, kind: 'message', text });
}

function ownersMessages(home: Home, box: Mailbox): OwnerText[] {
  return listMail(home, box).flatMap(({ id, from, at, text }) =>
    from === 'owner' ? { id, at: Date.parse(at), text } : [],
  );
}

/** Sets what is still missing, in the commit in which a message leaves the inbox or a talk ends. */
export function setMissingAtLanding(tx: Transaction, wake: StartRow, { events }: WakeFacts): void {
  const { home } = tx;
  if (wake.vault) return;
  const box = inboxOf(wake);
  for (const words of ownersMessages(home, box))
    if (home.text(`${box}/${words.id}.md`) && !tx.text(`${box}/${words.id}.md`)) setAndTellOwner(tx, words);
  const typed = events.flatMap((event) => (wake.kind === 'talk' && event.type === 'heard' ? event.text : []));
  if (typed.length > 0) setAndTellOwner(tx, { id: wake.id, at: Date.parse(wake.at), text: typed.join('\n\n') });
}

/** For messages that no wake gets to in time, as under a pause or at a cap. */
export function requestJobs(home: Home): ScheduledJob[] {
  const handled = readHandledMessages(home);
  const waiting = inboxes(home).flatMap((box) => ownersMessages(home, box));
  return waiting.flatMap((words) => {
    const requests = handled.get(words.id)?.isSettled ? [] : requestsIn(home, words);
    if (requests.length === 0) return [];
    const soonest = Math.min(...requests.map(({ timing }) => timing?.first ?? Number.POSITIVE_INFINITY));
    const run = () =>
      transact(home, async (tx) => {
        setAndTellOwner(tx, words);
        return Boolean(await tx.commit(`See to the reminder that ${oneLine(words.id, 40)} asks for`, 'selfsame'));
      });
    return { at: Math.min(words.at + GRACE, soonest - LEAD_TIME), run };
  });
}
