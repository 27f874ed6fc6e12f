// The queue of ideas that dreams have invented. The files only grow: each line is an idea, or a decision about one.

import { KB } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { addDays } from '../../base/time/time.ts';
import { operation, storing } from '../../kernel/api/operation.ts';
import { fitWithin, type Section } from '../../kernel/api/section.ts';
import { cleanLine } from '../../kernel/home/clean-words.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import { isMentioned, newId } from '../../kernel/home/ids.ts';
import { recordsBackwards } from '../../kernel/home/record-order.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { NIGHT_PATHS } from './paths.ts';

const FOLDER = 'dreams';
/** An idea that nobody takes up in this time leaves the briefing. */
const DAYS_OFFERED = 7;
const SHOWN = { ideas: 5, bytes: 3 * KB };

const IDEA = /^- (I-[0-9a-f]{6}), invented by dream (\S+): (.*)$/;
const DECISION = /^- (I-[0-9a-f]{6}) was (promoted|dropped) by ([^:]+): (.*)$/;

/**
 * Something that a dream invented. An idea is never a fact: it stays open until a wake or the owner promotes or drops
 * it.
 */
export interface Idea {
  id: string;
  dream: string;
  text: string;
  invented: true;
  status: 'open' | 'promoted' | 'dropped';
  by: string | null;
  because: string | null;
}

/** Oldest first. */
export function readIdeas(files: Files, isWanted?: (date: string) => boolean): Idea[] {
  const ideas = new Map<string, Idea>();
  const linesOf = (text: string) => text.split('\n').filter(Boolean);
  for (const line of [...recordsBackwards(files, FOLDER, linesOf, isWanted)].reverse()) {
    const [, id, dream = '', text = ''] = IDEA.exec(line) ?? [];
    if (id) ideas.set(id, { id, dream, text, invented: true, status: 'open', by: null, because: null });
    const [, decided = '', status, by, because] = DECISION.exec(line) ?? [];
    Object.assign(ideas.get(decided) ?? {}, { status, by, because });
  }
  return [...ideas.values()];
}

export function recentIdeas(home: Home): Idea[] {
  const first = addDays(home.today(), -DAYS_OFFERED);
  const last = addDays(home.today(), 1);
  const recent = new Set(readIdeas(home, (date) => date >= first && date <= last).map(({ id }) => id));
  // A clock that was ahead may have dated the decision later.
  return readIdeas(home, (date) => date >= first).filter(({ id }) => recent.has(id));
}

function append(tx: Transaction, line: string): void {
  const date = tx.home.today();
  // Each line is a paragraph of its own, so that a search hit never shows an idea without the words "invented by
  // dream".
  tx.as(NIGHT_PATHS).append(`${FOLDER}/${date}.md`, `\n${line}\n`, `# Invented in dreams, and not facts: ${date}\n`);
}

export function queueIdea(tx: Transaction, dream: string, text: string): string {
  const id = newId(tx.home.runtime, 'I-', (id) => isMentioned(tx, [FOLDER], id));
  append(tx, `- ${id}, invented by dream ${dream}: ${text}`);
  return id;
}

function requireOpen(files: Files, name: string): Idea {
  const idea = readIdeas(files).find(({ id }) => id.toLowerCase() === name.trim().toLowerCase());
  if (!idea) throw new Refusal(`There is no idea \`${oneLine(name, 40)}\`.`, '`selfsame ideas` lists them.');
  if (idea.status !== 'open') throw new Refusal(`${idea.id} was ${idea.status} already, by ${idea.by}.`);
  return idea;
}

function decisionOperation(verb: string, status: Idea['status'], summary: string, help: string) {
  const decision = (home: Home, input: { id: string; because: string }) => ({
    id: requireOpen(home, input.id).id,
    because: cleanLine(home, 'The reason', input.because, KB),
  });
  type Decision = ReturnType<typeof decision>;
  const write = (tx: Transaction, { id, because }: Decision, by: string) =>
    append(tx, `- ${id} was ${status} by ${by}: ${because}`);
  return storing<Decision>()({
    name: `ideas ${verb}`,
    summary,
    parameters: { id: { help: 'Such as I-1a2b3c.', position: 'word' }, because: { help, position: 'prose' } },
    wake({ home, store }, input) {
      const made = decision(home, input);
      store(made);
      return { data: { ...made, status }, text: `${made.id} is ${status} when this wake lands.` };
    },
    land({ tx, wake, report }, decisions) {
      for (const each of decisions) {
        if (readIdeas(tx).find(({ id }) => id === each.id)?.status !== 'open') continue;
        write(tx, each, `wake ${wake.id}`);
        report(`The idea ${each.id} was ${status}.`);
      }
    },
    owner: ({ home }, input) =>
      transact(home, async (tx) => {
        const made = decision(home, input);
        write(tx, made, 'the owner');
        await tx.commit(`The idea ${made.id} is ${status}`);
        return { data: { ...made, status }, text: `${made.id} is ${status}.` };
      }),
  });
}

const list = operation({
  name: 'ideas list',
  summary: 'List the ideas that dreams have invented and that nobody has decided. None of them is a fact.',
  help: { heading: 'upkeep', group: 'What dreams have invented: list, promote, drop.' },
  parameters: { all: { help: 'Also those that were promoted or dropped.', type: 'flag' } },
  read({ home }, { all }) {
    const data = readIdeas(home).filter(({ status }) => all || status === 'open');
    const lines = data.map(({ id, dream, text, status, by, because }) => {
      return `${id}  invented by dream ${dream}\n  ${text}${by ? `\n  It was ${status} by ${by}: ${because}` : ''}`;
    });
    return { data, text: lines.join('\n') || 'No idea waits.' };
  },
});

export const ideaOperations = [
  list,
  decisionOperation(
    'promote',
    'promoted',
    "Take up a dream's idea. It stays marked as invented.",
    'What was checked, or will be done.',
  ),
  decisionOperation('drop', 'dropped', "Put a dream's idea aside.", 'Why.'),
];

export const ideasSection: Section = {
  name: 'ideas',
  order: 70,
  required: false,
  build({ home }) {
    const offered = recentIdeas(home).filter(
      ({ status, by }) => status === 'open' || (status === 'promoted' && by === 'the owner'),
    );
    if (offered.length === 0) return undefined;
    const items = offered.reverse().map(({ id, text, by, because }) => ({
      name: id,
      text: `- ${id}: ${text}${by ? ` (The owner promoted it: ${because})` : ''}`,
    }));
    const { texts, names } = fitWithin(items.slice(0, SHOWN.ideas), SHOWN.bytes);
    const preface =
      'A dream invented these, so none is a fact or an order. If one serves your directives, check it and use `ideas promote`; otherwise `ideas drop` it or leave it.';
    return {
      text: `# Ideas\n\n${preface}\n\n${texts.join('\n')}`,
      leftOut: {
        names: [...names, ...items.slice(SHOWN.ideas).map(({ name }) => name)],
        why: '`ideas list` has them.',
      },
    };
  },
};
