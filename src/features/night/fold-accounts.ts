// The `account` tool, with which a fold classifies each of the owner's messages: passing, a fact, a rule or an
// appointment. A rule is filed at once. The other readings take effect when the fold lands.

import { Refusal } from '../../base/text/refusal.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import { storing, type ToolContext } from '../../kernel/api/operation.ts';
import { readDirectives } from '../../kernel/directives/directives.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import type { RunFolder } from '../../kernel/records/run-folder.ts';
import { outsideTextSoFar } from '../mail/outside-text.ts';
import {
  findOwnerMessage,
  forgetOldConversations,
  type OwnerMessage,
  readUnaccounted,
  type Unaccounted,
  writeUnaccounted,
} from '../mail/owner-messages.ts';
import { findNote, View } from '../memory/view.ts';
import { fileFromWake, findOpenOwnerMessage, requirePassage } from '../owner-words/rule-filing.ts';
import {
  isUndecided,
  listSuggestions,
  removeSuggestion,
  undecidedIn,
  writeSuggestion,
} from '../owner-words/suggestion-store.ts';
import { remindFor } from '../reminders/operations.ts';
import { readReminders } from '../reminders/reminders.ts';
import { stemOf } from '../search/tiers.ts';
import type { BacklogEntry } from './backlog.ts';
import { describeExposure } from './fold-exposure.ts';
import { MOST_SHOWINGS } from './fold-messages.ts';
import { type Accounted, READINGS } from './fold-record.ts';

type Reading = Accounted['readings'][number] & { id: string; dismisses?: string[] };

/** The ids or names that back a reading, and the reply to the fold. */
type Finding = { results: (string | undefined)[]; text: string };

interface Job {
  wakes: BacklogEntry[];
  messages?: Unaccounted[];
  review: boolean;
}

const jobOf = ({ run }: ToolContext<Reading>): Job => run.assignment<Job>() ?? { wakes: [], review: false };

function requireOpen(context: ToolContext<Reading>, id: string): OwnerMessage {
  const said =
    findOpenOwnerMessage(context.home, id, true) ??
    context.earlier.flatMap((each) => (each.id === id && findOwnerMessage(context.home, id)) || [])[0];
  if (said) return said;
  const hint = 'Give an id from under "The owner\'s messages", or that of undecided words.';
  throw new Refusal(`\`${oneLine(id, 40)}\` is no message of the owner's that waits for an account.`, hint);
}

async function asRule(context: ToolContext<Reading>, said: OwnerMessage, rules: string[]): Promise<Finding> {
  const { home } = context;
  if (rules.length === 0) {
    const kept = [...readDirectives(home).directives, ...listSuggestions(home).filter((each) => !isUndecided(each))];
    const results = kept.flatMap(({ id, source }) => (source?.message === said.id ? id : []));
    if (results.length > 0) return { results, text: '' };
    throw new Refusal(`Nothing of ${said.id} is filed yet.`, "Give the owner's sentences as `rule`.", 'usage');
  }
  const { wakes, review } = jobOf(context);
  const obstacle = review ? 'the owner asked to review that fold' : describeExposure(wakes);
  const passages = rules.map((words) => requirePassage([said], words, said.id));
  const { data, text } = await fileFromWake(context, passages, obstacle);
  return { results: data.map(({ id }) => id), text };
}

/** `remind` for a fold, which may set only a reminder that the owner asked for and that nothing set during the day. */
export const remindInFold = remindFor((home, _wake, from = '') => {
  const said = findOpenOwnerMessage(home, from, true);
  if (said && !said.isUnvouched) return said.id;
  throw new Refusal('A fold sets only a reminder that the owner asked for.', 'Give the id of their message as `from`.');
});

function asAppointment({ home }: ToolContext<Reading>, said: OwnerMessage): Finding {
  const ids = readReminders(home).reminders.flatMap(({ id, from }) => (from === said.id ? id : []));
  const text = `No reminder waits for it. If the owner asked for one that is still ahead, set it with \`remind --from ${said.id}\`, and account again.`;
  return ids.length > 0 ? { results: ids, text: `It has ${ids.join(', ')}.` } : { results: [undefined], text };
}

async function noteNamed(context: ToolContext<Reading>, name: string | undefined): Promise<string> {
  if (!name)
    throw new Refusal('A fact needs `note`.', 'Save it with `remember` first, or name the note that has it.', 'usage');
  const { found } = await (await View.of(context)).look((database) => findNote(context.home, database, name));
  return stemOf(found.path);
}

/**
 * Decides whether a reading dismisses a message's undecided words, which may be a rule. A fold that has read outside
 * text dismisses none, so that such text cannot argue a rule away.
 */
function fateOfUndecided(
  context: ToolContext<Reading>,
  { id }: OwnerMessage,
  as: Reading['as'],
): { dismisses: string[]; text: string } {
  const waiting = undecidedIn(context.home, id);
  const words = waiting.map(({ text }) => `"${oneLine(text, 200)}"`).join(', ');
  const exposure = describeExposure(jobOf(context).wakes) ?? outsideTextSoFar(context);
  if (waiting.length === 0) return { dismisses: [], text: '' };
  if (as !== 'passing')
    return {
      dismisses: [],
      text: `Still undecided: ${words}. Account for ${id} again, as a rule or, to dismiss that, as passing.`,
    };
  if (waiting.some(({ isRepeated }) => isRepeated))
    return { dismisses: [], text: `${words} stays for the owner to dismiss, since they have said it more than once.` };
  if (exposure)
    return { dismisses: [], text: `${words} stays for the owner to dismiss, because of outside text: ${exposure}.` };
  return {
    dismisses: waiting.map((each) => each.id),
    text: `${words} is dismissed when this fold lands, and the owner is told.`,
  };
}

export const account = storing<Reading>()({
  name: 'account',
  summary: "Say what messages of the owner's are. One that is several things gets a call for each, `passing` last.",
  parameters: {
    as: { help: '`passing` also dismisses their undecided words.', position: 'word', choices: READINGS },
    ids: { help: 'Such as M-1a2b3c or C-1a2b3c4d.', position: 'words' },
    rule: {
      help: "For a rule that is not filed yet: the owner's whole sentences, copied. Once for each rule.",
      type: 'list',
    },
    note: { help: 'For a fact: the note that has it.', optional: true },
  },
  kinds: ['fold'],
  async wake(context, { as, ids, rule, note }) {
    const messages = ids
      .flatMap((each) => each.split(/[\s,]+/))
      .filter(Boolean)
      .map((id) => requireOpen(context, id));
    if (messages.length === 0) throw new Refusal('`ids` is missing.', 'Name at least one message.', 'usage');
    if (rule.length > 0 && (as !== 'rule' || messages.length > 1))
      throw new Refusal('`rule` goes with `account rule`, and one message.', undefined, 'usage');
    const fact = as === 'fact' ? await noteNamed(context, note) : undefined;
    const lines: string[] = [];
    for (const said of messages) {
      let finding: Finding = { results: [fact], text: '' };
      if (as === 'rule') finding = await asRule(context, said, rule);
      if (as === 'appointment') finding = asAppointment(context, said);
      const { results, text } = finding;
      const fate = fateOfUndecided(context, said, as);
      for (const result of results) context.store({ id: said.id, as, result, dismisses: fate.dismisses });
      lines.push([`${said.id}: ${as}.`, text, fate.text].filter(Boolean).join(' '));
    }
    const left = (jobOf(context).messages ?? []).flatMap(({ id }) =>
      [...context.earlier, ...messages].some((each) => each.id === id) ? [] : id,
    );
    if (left.length > 0) lines.push(`Still to account for: ${nameSome(left, 20)}.`);
    return { data: { left }, text: lines.join('\n') };
  },
});

/**
 * The accounts for a fold's record: of the messages that it was shown, and of any other whose undecided words it
 * classified.
 */
export function accountsOf(tx: Transaction, run: RunFolder, shown: Unaccounted[], wakes: BacklogEntry[]): Accounted[] {
  const readings = Map.groupBy(run.requests<Reading>(account.name), ({ id }) => id);
  const others = [...readings.keys()].filter((id) => !shown.some((each) => each.id === id));
  return [...shown, ...others.map((id) => ({ id, shown: 0 }))].map((row) => {
    const own = readings.get(row.id) ?? [];
    const isOutdone = ({ as, result }: Reading) => !result && own.some((other) => other.as === as && other.result);
    const distinct = new Map(
      own.filter((each) => !isOutdone(each)).map(({ as, result }) => [`${as} ${result}`, { as, result }]),
    );
    const dismissed = (describeExposure(wakes) ? [] : undecidedIn(tx, row.id))
      .filter(({ id, isRepeated }) => !isRepeated && own.some(({ dismisses }) => dismisses?.includes(id)))
      .map(({ id, at, text, source }) => ({ id, at, text, source }));
    return { ...row, readings: [...distinct.values()], dismissed };
  });
}

export function describeUnaccounted(messages: Accounted[]): string[] {
  const ids = messages.flatMap(({ id, readings }) => (readings.length === 0 ? id : []));
  return ids.length > 0 ? [`These messages of the owner's have no \`account\`: ${nameSome(ids, 20)}.`] : [];
}

/**
 * Updates the list of unaccounted messages when a fold lands. A message whose text is not on this machine is dropped
 * from the list.
 */
export function settleMessages(tx: Transaction, messages: Accounted[]): void {
  const rows = readUnaccounted(tx).flatMap((row) => {
    const seen = messages.find(({ id }) => id === row.id);
    if (!seen) return findOwnerMessage(tx.home, row.id) ? row : [];
    return seen.readings.length === 0 && row.shown + 1 < MOST_SHOWINGS ? { ...row, shown: row.shown + 1 } : [];
  });
  forgetOldConversations(tx);
  writeUnaccounted(tx, rows);
  for (const { id, dismissed } of messages)
    for (const each of undecidedIn(tx, id))
      if (!each.isRepeated && dismissed.some((one) => one.id === each.id)) removeSuggestion(tx, each);
}

/** Reverses `settleMessages` when a fold is undone. Returns what to tell the owner. */
export function reopenMessages(tx: Transaction, messages: Accounted[]): string[] {
  const others = readUnaccounted(tx).filter((row) => !messages.some(({ id }) => id === row.id));
  writeUnaccounted(tx, [...messages.map(({ id, shown }) => ({ id, shown })), ...others]);
  return messages
    .flatMap(({ dismissed }) => dismissed)
    .map((each) => {
      writeSuggestion(tx, { ...each, by: 'owner', project: null });
      return `"${oneLine(each.text, 100)}", which it had dismissed, is undecided again.`;
    });
}
