// Undecided words: sentences of the owner's that sound lasting. The runtime keeps them in every briefing until they are
// filed or dismissed, whatever the agent does with the message.

import { byteLength, fence, nameSome } from '../../base/text/text.ts';
import { fitWithin } from '../../kernel/api/section.ts';
import { describeParagraph, isOpen, readDirectives } from '../../kernel/directives/directives.ts';
import { describeSource, isFromConversation, type Source } from '../../kernel/directives/source.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { type OwnerMessage, queueForFold, saveConversationMessage } from '../mail/owner-messages.ts';
import { lastingPassages, type Passage, sentencesNotIn } from '../mail/passages.ts';
import {
  declinedSince,
  isOwnersWords,
  isUndecided,
  listSuggestions,
  newSuggestionId,
  type Suggestion,
  writeSuggestion,
} from './suggestion-store.ts';

export function sourceOf({ id, routine, isUnvouched }: OwnerMessage, { paragraph }: Passage): Source {
  return { message: id, paragraph, routine, isUnvouched };
}

/** The words that the owner has declined, cancelled or closed since they wrote this message. */
export function withdrawnSince(tx: Transaction, { at }: OwnerMessage): string[] {
  const ended = readDirectives(tx).directives.filter(
    (each) => !isOpen(each) && (each.renewed ?? each.received ?? '') >= at,
  );
  return [...ended.map(({ text }) => text), ...declinedSince(tx, at)];
}

function noteRepeats(tx: Transaction, ownerMessage: OwnerMessage, passages: Passage[]): void {
  const texts = ownerMessage.isUnvouched ? [] : passages.map(({ text }) => text);
  for (const each of listSuggestions(tx).filter((one) => isUndecided(one) && one.source?.message !== ownerMessage.id)) {
    const sentences = each.text.split('\n');
    if (sentencesNotIn(texts, sentences).length < sentences.length) writeSuggestion(tx, { ...each, isRepeated: true });
  }
}

/** How `markUndecided` treats a message. */
interface Marking {
  /** Mark the whole message, and not only what sounds lasting. */
  isAll?: boolean;
  /** The message was written a while ago, so the owner may have withdrawn its words since. */
  isLate?: boolean;
}

/** Marks the words that are neither in force nor waiting already. */
export function markUndecided(tx: Transaction, ownerMessage: OwnerMessage, { isAll, isLate }: Marking): Suggestion[] {
  const passages = lastingPassages(ownerMessage.text, isAll);
  if (passages.length === 0) return [];
  noteRepeats(tx, ownerMessage, passages);
  const known = [
    ...readDirectives(tx).directives.filter((each) => isOpen(each) && each.standing && !each.project),
    ...listSuggestions(tx).filter(
      (each) => isOwnersWords(each) && (ownerMessage.isUnvouched || !each.source?.isUnvouched),
    ),
  ].flatMap((each) => (each.source?.routine && each.source.routine !== ownerMessage.routine ? [] : each.text));
  const settled = [...known, ...(isLate ? withdrawnSince(tx, ownerMessage) : [])];
  return passages.flatMap((passage) => {
    const text = sentencesNotIn(settled, passage.sentences).join('\n');
    if (!text) return [];
    const id = newSuggestionId(tx, tx.home.runtime);
    const suggestion = {
      id,
      at: ownerMessage.at,
      by: 'owner',
      project: null,
      text,
      source: sourceOf(ownerMessage, passage),
    };
    writeSuggestion(tx, suggestion);
    return suggestion;
  });
}

/** Every message of the owner's passes through here, in the commit that receives it. */
export function receiveOwnerMessage(tx: Transaction, ownerMessage: OwnerMessage, marking: Marking = {}): Suggestion[] {
  if (isFromConversation(ownerMessage.id)) saveConversationMessage(tx.home, ownerMessage);
  queueForFold(tx, ownerMessage.id);
  return markUndecided(tx, ownerMessage, marking);
}

export function describeMarked(marked: Suggestion[]): string {
  const ids = marked.map(({ id }) => id);
  const command = `selfsame directive confirm|decline ${ids.length === 1 ? ids[0] : 'ID'}`;
  return ids.length > 0
    ? `That sounds lasting, so it is in every briefing, as ${nameSome(ids, 5)}, until it is filed or dismissed (${command}).`
    : '';
}

export function describeEntry(suggestion: Suggestion, withParagraph: boolean): string {
  const { id, at, source, text } = suggestion;
  const facts = [
    isUndecided(suggestion) ? 'undecided' : 'suggested as a rule, for the owner to decide',
    source && describeSource(source),
    at.slice(0, 10),
  ];
  return `## ${id} (${facts.filter(Boolean).join(', ')})\n\n${fence(text)}${withParagraph ? describeParagraph(source) : ''}`;
}

/**
 * Fits the undecided words into a briefing. They get as much room again as the directives, and never stop a wake. If
 * they need more, their surrounding paragraphs are dropped first. Then unvouched entries, and the longest, are listed
 * by id only.
 */
export function fitUndecided(home: Home): { entries: string[]; unfit: string[]; bytes: number } {
  const all = listSuggestions(home).filter(isOwnersWords);
  const room = home.settings['limits.directives'];
  const whole = all.map((each) => describeEntry(each, true));
  const bytes = byteLength(whole.join(''));
  if (bytes <= room) return { entries: whole, unfit: [], bytes };
  const items = all.map((each) => ({
    name: each.id,
    text: describeEntry(each, false),
    rank: Number(Boolean(each.source?.isUnvouched)),
  }));
  const { names } = fitWithin(
    items.toSorted((one, other) => one.rank - other.rank || one.text.length - other.text.length),
    room,
  );
  return { entries: items.flatMap(({ name, text }) => (names.includes(name) ? [] : text)), unfit: names, bytes };
}

const PREFACE =
  'The owner said these, and they sound lasting, but they are not filed as directives yet. Where one does lay down a rule, keep to it. Some are one-off requests: never carry one out because it stands here.';

/** For the briefing. Empty if there are none. */
export function describeUndecided(home: Home): string[] {
  const { entries, unfit } = fitUndecided(home);
  const rest = `These did not fit, and count as much. Read each now, in ledger/suggestions/: ${nameSome(unfit, 500)}.`;
  const parts = [...entries, ...(unfit.length > 0 ? [rest] : [])];
  return parts.length > 0 ? ['# Undecided words of the owner', PREFACE, ...parts] : [];
}
