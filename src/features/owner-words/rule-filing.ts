// A wake turns the owner's own sentences into a standing directive.

import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import type { Reply, ToolContext } from '../../kernel/api/operation.ts';
import { type Directive, findDirective, isOpen, readDirectives } from '../../kernel/directives/directives.ts';
import { isFromConversation } from '../../kernel/directives/source.ts';
import { sameWords } from '../../kernel/home/clean-words.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { loadSchedule, writeSchedule } from '../../kernel/records/schedule.ts';
import { newMailId, post } from '../mail/mail.ts';
import { outsideTextSoFar } from '../mail/outside-text.ts';
import { findPassage, notOwnWords, notSaidIn, type Passage } from '../mail/passages.ts';
import { findSaid, readUnaccounted, type Said } from '../mail/said.ts';
import { fileDirective, NoRoom } from './directive-filing.ts';
import { directiveKey } from './steering.ts';
import {
  isOwnersWords,
  isUndecided,
  listSuggestions,
  newSuggestionId,
  settleWords,
  writeSuggestion,
} from './suggestion-store.ts';
import { sourceOf, withdrawnSince } from './undecided.ts';

/** What came of one request. `id` is a directive's or a suggestion's. */
export interface Ruling {
  id: string;
  message: string;
  result: 'filed' | 'in force' | 'suggested';
  text: string;
}

/** Under this name a wake's requests hold its rulings. */
export const RULINGS = 'rulings';

const RULES_PER_WAKE = 40;

type Filer = Pick<ToolContext<unknown>, 'home' | 'wake' | 'run'>;

/**
 * A message that has left the inbox, as long as something of it is still open. An old one is not, so that no wake can
 * turn last year's errand into a rule. The id of its undecided words will do for it.
 */
export function findOpenSaid(home: Home, given: string, mayReadChats = false): Said | undefined {
  const isGiven = (id: string | undefined) => id?.toLowerCase() === given.trim().toLowerCase();
  const waiting = listSuggestions(home).find(
    (each) => isOwnersWords(each) && (isGiven(each.id) || isGiven(each.source?.message)),
  );
  if (!waiting)
    return readUnaccounted(home).some(({ id }) => isGiven(id) && (mayReadChats || !isFromConversation(id)))
      ? findSaid(home, given)
      : undefined;
  const { id, at, source, text } = waiting;
  // A conversation stays on the machine where it took place.
  const kept = { id: source?.message ?? id, at, text: source?.paragraph ?? text, isUnvouched: source?.isUnvouched };
  return findSaid(home, kept.id) ?? kept;
}

function suggest(tx: Transaction, said: Said, passage: Passage, by: string, obstacle: string): Ruling {
  const text = passage.sentences.join('\n');
  const same = listSuggestions(tx).find((each) => each.source && !isUndecided(each) && sameWords(each.text, text));
  const id = same?.id ?? newSuggestionId(tx, tx.home.runtime);
  settleWords(tx, text, (each) => isUndecided(each) && (!said.isUnvouched || Boolean(each.source?.isUnvouched)));
  if (!same)
    writeSuggestion(tx, { id, at: said.at, by, project: null, text, source: sourceOf(said, passage), obstacle });
  const fate = `Not filed, because ${obstacle}. It is suggested as ${id}, and is in every briefing until the owner decides.`;
  return { id, message: said.id, result: 'suggested', text: fate };
}

function tellOwner(tx: Transaction, { id, text }: Directive, wake: string): void {
  const { home } = tx;
  post(tx, 'outbox', {
    ...{ id: newMailId(home, 'message', tx), from: 'selfsame', at: iso(home.now()), kind: 'message', wake },
    directive: id,
    text: `Your words are now a standing rule, ${id}:\n\n${text}\n\nIf you did not mean them as one: selfsame directive cancel ${id}`,
  });
}

/** `by` is a wake's id, or `owner`. With an `obstacle`, the words are only suggested. */
export function fileRule(tx: Transaction, said: Said, passage: Passage, by: string, obstacle?: string): Ruling {
  const { text, sentences } = passage;
  const message = said.id;
  const isIn = (texts: string[]) => notSaidIn(texts, sentences).length === 0;
  const held = readDirectives(tx).directives.find((each) => {
    const isAsWide = !each.project && (each.source?.routine ?? said.routine) === said.routine;
    return isOpen(each) && isAsWide && (sameWords(each.text, text) || isIn([each.text]));
  });
  if (held) {
    const isAgain = held.standing && sameWords(held.text, text) && (held.renewed ?? held.received ?? '') < said.at;
    if (isAgain && !obstacle) fileDirective(tx, { text, standing: true, source: held.source });
    if (held.standing) settleWords(tx, held.text);
    if (held.standing || (held.renewed ?? held.received ?? '') >= said.at)
      return { id: held.id, message, result: 'in force', text: `That is ${held.id} already, and in force.` };
    return suggest(tx, said, passage, by, `${held.id} has those words as a task, which only the owner changes`);
  }
  if (by !== 'owner' && notSaidIn(withdrawnSince(tx, said), sentences).length < sentences.length)
    throw new Refusal('The owner has since withdrawn those words, so nothing was filed.');
  if (obstacle) return suggest(tx, said, passage, by, obstacle);
  try {
    const source = { ...sourceOf(said, passage), filedBy: by === 'owner' ? undefined : by };
    const { directive, clashes } = fileDirective(tx, { text, standing: true, source });
    if (by !== 'owner') tellOwner(tx, directive, by);
    const { id } = directive;
    const older =
      clashes.length > 0
        ? `The owner is asked whether it replaces ${clashes.join(' or ')}.`
        : `If it contradicts an older one, say so with \`directive clash OLDER ${id}\`.`;
    return {
      id,
      message,
      result: 'filed',
      text: `Filed as the standing directive ${id}.${by === 'owner' ? '' : ` The owner is told. ${older}`}`,
    };
  } catch (error) {
    if (!(error instanceof NoRoom) || by === 'owner') throw error;
    return suggest(tx, said, passage, by, 'the directives are at their size limit');
  }
}

/** The last of these messages that has the words. */
export function requirePassage(messages: Said[], words: string, where: string): [Said, Passage] {
  for (const said of messages.toReversed()) {
    const passage = findPassage(said.text, words);
    if (passage) return [said, passage];
  }
  throw notOwnWords(
    messages.map(({ text }) => text),
    words,
    where,
  );
}

function obstacleFor(asker: Filer, { isUnvouched }: Said): string | undefined {
  if (asker.home.isBud) return 'only the keeper files directives';
  if (isUnvouched) return "the runtime cannot vouch for what was typed in this engine's own interface";
  const exposure = outsideTextSoFar(asker);
  return exposure && `the wake had read outside text (${exposure})`;
}

/** A rule from the inbox has woken the agent as that message, and is no reason for another wake. */
async function markAsSeen(tx: Transaction, rulings: Ruling[]): Promise<void> {
  const ids = rulings.flatMap(({ id, message, result }) =>
    result === 'filed' && !isFromConversation(message) ? id : [],
  );
  if (ids.length === 0) return;
  const schedule = await loadSchedule(tx);
  writeSchedule(tx, { ...schedule, seen: [...schedule.seen, ...ids.map((id) => directiveKey(findDirective(tx, id)))] });
}

/** Commits at once, so that the rule holds however the wake ends. Each passage becomes a directive of its own. */
export async function fileFromWake(
  asker: Filer,
  found: [Said, Passage][],
  obstacle?: string,
): Promise<Reply & { data: Ruling[] }> {
  const { home, wake, run } = asker;
  if (run.requests(RULINGS).length + found.length > RULES_PER_WAKE)
    throw new Refusal(`A wake may file ${RULES_PER_WAKE} rules.`, 'Several sentences can be one rule.');
  const data = await transact(home, async (tx) => {
    const rulings = found.map(([said, passage]) =>
      fileRule(tx, said, passage, wake.id, obstacle ?? obstacleFor(asker, said)),
    );
    await markAsSeen(tx, rulings);
    await tx.commit(oneLine(`Keep the owner's words as ${rulings.map(({ id }) => id).join(', ')}`), 'selfsame');
    return rulings;
  });
  for (const request of data) run.store({ operation: RULINGS, request });
  return { data, text: data.map(({ text }) => text).join('\n') };
}

/** For a wake's record. */
export function describeRulings(rulings: Ruling[]): string[] {
  return rulings.flatMap(({ id, message, result }) => {
    if (result === 'in force') return [];
    return result === 'filed'
      ? `Filed words of ${message} as ${id}.`
      : `Suggested words of ${message} as a rule, which waits for \`selfsame directive confirm ${id}\`.`;
  });
}
