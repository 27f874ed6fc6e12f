import { DAY } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { immediateOperation } from '../../kernel/api/immediate-operation.ts';
import { type Operation, operation } from '../../kernel/api/operation.ts';
import type { StartRow } from '../../kernel/budget/ledger.ts';
import { isOpen, readDirectives } from '../../kernel/directives/directives.ts';
import { cleanWords } from '../../kernel/home/clean-words.ts';
import type { Home } from '../../kernel/home/home.ts';
import { newMailId, post } from '../mail/mail.ts';
import { findSaid } from '../mail/said.ts';
import { describeTiming, isOwners, readReminders, reminderData, removeReminder } from './reminders.ts';
import { daemonWarning, MOST, setReminder } from './setting.ts';
import { readTiming } from './timing.ts';

/** As many as it may `tell`. */
const PER_WAKE = 10;
/** An older message no longer shows that the owner asked. */
const RECENT = 30 * DAY;

/** Where the owner asked this wake for something, if they did. Throws if the wake names what is not the owner's. */
type Asked = (home: Home, wake: StartRow, from: string | undefined) => string | undefined;

/** In a talk the owner is there to ask. */
const askedByMessage: Asked = (home, wake, from) => {
  if (from === undefined) return wake.kind === 'talk' ? wake.id : undefined;
  const said = findSaid(home, from);
  if (said && !said.isUnvouched && home.now() - Date.parse(said.at) < RECENT) return said.id;
  const directive = readDirectives(home).directives.find(
    (each) => isOpen(each) && each.id === from.trim().toUpperCase(),
  );
  if (directive) return directive.id;
  throw new Refusal(
    `\`${oneLine(from, 40)}\` is no recent message or open directive of the owner's.`,
    'Give its id, such as M-1a2b3c. Leave `from` out if the owner did not ask.',
  );
};

const from = { help: "In a wake: the id of the owner's message that asks for this.", optional: true } as const;

export function remindFor(asked: Asked): Operation {
  return immediateOperation({
    name: 'remind',
    summary: 'Send the owner a reminder at a set minute. It needs no wake then.',
    mostPerWake: PER_WAKE,
    parameters: {
      text: { help: 'What the owner will read.', position: 'prose' },
      at: { help: 'Such as "Friday at 9", "tomorrow 17:30" or 2h. If left out, the text says when.', optional: true },
      every: { help: 'To repeat: day, weekday, Monday, "2 weeks", month, 6h.', optional: true },
      from,
    },
    change(tx, input, { id: by, wake }) {
      const { home } = tx;
      home.requireKeeper();
      if (!wake && input.from) throw new Refusal('Only a wake needs `from`.', 'The time goes in --at.', 'usage');
      const { text, notice } = cleanWords(home, 'The reminder', input.text, MOST.bytes);
      const timing = readTiming(home, { ...input, text });
      const reminder = setReminder(tx, { ...timing, text, by, from: wake && asked(home, wake, input.from) });
      const terms = isOwners(reminder)
        ? ''
        : ' It keeps to the active hours and waits out a pause. If the owner asked for it, give `from`.';
      return {
        data: reminderData(reminder),
        text: `${reminder.id} is set for ${describeTiming(home, reminder)}.${terms}${notice}${daemonWarning(home)}`,
        summary: `Set the reminder ${reminder.id}`,
      };
    },
  });
}

export function cancelFor(asked: Asked): Operation {
  return immediateOperation({
    name: 'reminders cancel',
    summary: 'Cancel a reminder, with all its repeats.',
    mostPerWake: PER_WAKE,
    parameters: { id: { help: 'Such as R-1a2b3c.', position: 'word' }, from },
    change(tx, input, { wake }) {
      const { home } = tx;
      // The id of a reminder that has rung has the time after it.
      const given = input.id.toLowerCase().replace(/-\d{12}$/, '');
      const reminder = readReminders(home, tx).reminders.find(({ id }) => id.toLowerCase() === given);
      if (!reminder)
        throw new Refusal(`No reminder \`${oneLine(input.id, 40)}\` is set.`, '`selfsame reminders` lists them.');
      const { id } = reminder;
      const what = `${id}, "${oneLine(reminder.text, 200)}", which was set for ${describeTiming(home, reminder)}`;
      if (wake && isOwners(reminder)) {
        if (!asked(home, wake, input.from))
          throw new Refusal(`${id} is the owner's.`, 'If they asked you to cancel it, give that message as `from`.');
        const text = home.secrets().redact(`The agent has cancelled the reminder ${what}.`);
        const at = iso(home.now());
        post(tx, 'outbox', { id: newMailId(home, 'message', tx), from: 'selfsame', at, kind: 'message', text });
      }
      removeReminder(tx, reminder);
      return { data: { id, status: 'cancelled' }, text: `Cancelled ${what}.`, summary: `Cancelled the reminder ${id}` };
    },
  });
}

const list = operation({
  name: 'reminders list',
  summary: 'List the reminders that are set, the soonest first.',
  parameters: {},
  read({ home }) {
    const { reminders, problems } = readReminders(home);
    const entries = reminders.map((each) => {
      const whose = isOwners(each) ? '' : "; the agent's own idea";
      return `${each.id}  ${describeTiming(home, each)}${whose}\n${each.text.replace(/^/gm, '  ')}`;
    });
    return {
      data: reminders.map(reminderData),
      text: entries.join('\n\n') || 'No reminder is set.',
      warnings: problems,
    };
  },
});

export const reminderOperations = [remindFor(askedByMessage), list, cancelFor(askedByMessage)];
