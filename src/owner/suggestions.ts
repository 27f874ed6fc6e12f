import { isAbsolute } from 'node:path';
import { readDocument, textField, writeDocument } from '../home/document.ts';
import type { Files, Home } from '../home/home.ts';
import { newId } from '../home/ids.ts';
import { KB, plural } from '../home/quantity.ts';
import { inWrittenOrder } from '../home/record-order.ts';
import { Refusal } from '../home/refusal.ts';
import { oneLine, shellQuote } from '../home/text.ts';
import { iso } from '../home/time.ts';
import { type Transaction, transact } from '../home/transaction.ts';
import { operation, type Reply, storing } from '../wake/operation.ts';
import { checkDirectiveText, fileDirective } from './directive-filing.ts';
import { isOpen, readDirectives } from './directives.ts';
import { MESSAGE_BYTES } from './mail.ts';
import { nameProject } from './projects.ts';
import { sameWords } from './words.ts';

/** A directive that a model or a chat proposes. It is kept apart from the directives, so that nothing takes it for the owner's word. */
export interface Suggestion {
  id: string;
  at: string;
  /** A wake's id, `client`, or `chat` for the owner's own words there. */
  by: string;
  project: string | null;
  text: string;
}

const FOLDER = 'ledger/suggestions';
const MOST = { waiting: 20, offers: 50, bytes: 4 * KB };

/** But for one joiner or selector between letters, which emoji and some scripts need. */
const INVISIBLE = /[^\P{Cc}\n\t]|\p{Co}|(?!\u200c|\u200d|\ufe0e|\ufe0f)\p{DI}|\p{DI}{3}/u;

const pathOf = (id: string) => `${FOLDER}/${id}.md`;

export function listSuggestions(files: Files): Suggestion[] {
  const ids = files.list(FOLDER).flatMap((name) => /^(S-[0-9a-f]{6})\.md$/.exec(name)?.[1] ?? []);
  const all = ids.map((id) => {
    const { fields, body } = readDocument(files.text(pathOf(id)) ?? '');
    const [at = '', by = '?', project = null] = ['at', 'by', 'project'].map((name) => textField(fields, name));
    return { id, at, by, project, text: body };
  });
  return inWrittenOrder(files, all, ({ id }) => ({ path: pathOf(id) }));
}

/** Those that were confirmed or declined leave no file, and a button or a command with their id may still be used. */
const USED_IDS = 'ledger/suggestion-ids.txt';

function isTaken(files: Files, id: string): boolean {
  return files.text(pathOf(id)) !== undefined || Boolean(files.text(USED_IDS)?.includes(id));
}

function newSuggestionId(home: Home): string {
  return newId(home.runtime, 'S-', (id) => isTaken(home, id));
}

/** The new suggestion, or the one that says the same already. */
function draft(home: Home, waiting: Suggestion[], by: string, input: { text: string; project?: string }): Suggestion {
  const text = checkDirectiveText(home, input.text, MOST.bytes);
  const [unseen] = INVISIBLE.exec(text) ?? [];
  if (unseen) {
    const code = unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    throw new Refusal(`The text has U+${code} in it, which the owner could not see when confirming it.`);
  }
  const project = input.project === undefined ? null : nameProject(home, input.project);
  const isSame = (other: Pick<Suggestion, 'text' | 'project'>) =>
    other.project === project && sameWords(other.text, text);
  const filed = readDirectives(home).directives.find((each) => isOpen(each) && isSame(each));
  if (filed) throw new Refusal(`That is ${filed.id} already, and in force.`);
  const same = waiting.find(isSame);
  if (!same && waiting.filter((each) => each.by !== 'chat').length >= MOST.waiting)
    throw new Refusal(
      `${MOST.waiting} suggestions wait for the owner already.`,
      'Tell them about `selfsame directive suggestions`.',
    );
  return same ?? { id: newSuggestionId(home), at: iso(home.now()), by, project, text };
}

function write(tx: Transaction, { id, text, at, by, project }: Suggestion): void {
  if (!tx.text(USED_IDS)?.includes(id)) tx.append(USED_IDS, `${id}\n`);
  tx.write(pathOf(id), writeDocument({ at, by, project: project ?? undefined }, text));
}

/** The words of an open directive are offered too, since filing them counts as asking again. */
export function offerOwnWords(home: Home, words: string): Promise<string> {
  return transact(home, async (tx) => {
    const text = checkDirectiveText(home, words, MESSAGE_BYTES);
    const waiting = listSuggestions(tx).filter(({ by }) => by === 'chat');
    const same = waiting.find((each) => sameWords(each.text, text));
    if (!same && waiting.length >= MOST.offers) throw new Refusal(`${MOST.offers} such offers wait for you already.`);
    const id = same?.id ?? newSuggestionId(home);
    write(tx, { id, at: iso(home.now()), by: 'chat', project: null, text });
    await tx.commit(`Offer ${id}: ${oneLine(text, 60)}`, 'selfsame');
    return id;
  });
}

function confirmCommand(home: Home, id: string): string {
  return `selfsame -C ${shellQuote(home.root)} directive confirm ${id}`;
}

function waits(home: Home, suggestion: Suggestion, when = ''): Reply {
  const text = `Suggested as ${suggestion.id}. It is not in force. The owner can confirm it${when} with: ${confirmCommand(home, suggestion.id)}`;
  return { data: suggestion, text };
}

const suggest = storing<Suggestion>()({
  name: 'directive suggest',
  summary: "Propose a lasting requirement, in the owner's own words. It holds only once the owner has confirmed it.",
  parameters: {
    text: { help: 'What the owner requires.', position: 'prose' },
    project: { help: 'The full path of the one project that it holds in. Everywhere, if left out.', optional: true },
  },
  client: ({ home }, input) =>
    transact(home, async (tx) => {
      const suggestion = draft(home, listSuggestions(tx), 'client', input);
      write(tx, suggestion);
      await tx.commit(`Suggest ${suggestion.id}: ${oneLine(suggestion.text, 60)}`, 'agent');
      return waits(home, suggestion);
    }),
  wake({ home, wake, earlier, store }, input) {
    if (input.project !== undefined && !isAbsolute(input.project) && !input.project.startsWith('~/'))
      throw new Refusal("`project` must be the full path of one of the owner's folders.");
    const waiting = [...listSuggestions(home), ...earlier];
    const suggestion = draft(home, waiting, wake.id, input);
    if (!waiting.includes(suggestion)) store(suggestion);
    return waits(home, suggestion, ', once this wake is over,');
  },
  land({ tx, report }, suggestions) {
    for (const made of suggestions) {
      // Another process may have given its id away while the wake ran.
      const suggestion = isTaken(tx, made.id) ? { ...made, id: newSuggestionId(tx.home) } : made;
      write(tx, suggestion);
      report(
        `Suggested "${oneLine(suggestion.text, 100)}", which waits for \`selfsame directive confirm ${suggestion.id}\`.`,
      );
    }
  },
});

const list = operation({
  name: 'directive suggestions',
  summary: 'Show, in full, the directives that a model has suggested and that wait for you.',
  parameters: {},
  read({ home }) {
    const data = listSuggestions(home);
    const entries = data.map(({ id, by, project, text }) => {
      const source = { client: 'a conversation', chat: 'your words in chat' }[by] ?? `wake ${by}`;
      return `${id}, from ${source}, for ${project ?? 'everywhere'}\n${text.replace(/^/gm, '  ')}`;
    });
    const hint = data.length > 0 ? 'selfsame directive confirm ID, or decline ID' : 'No suggestion waits.';
    return { data, text: [...entries, hint].join('\n\n') };
  },
});

const id = { help: 'Such as S-1a2b3c.', position: 'word' } as const;

function take(tx: Transaction, name: string): Suggestion {
  const found = listSuggestions(tx).find((each) => each.id.toLowerCase() === name.trim().toLowerCase());
  if (!found)
    throw new Refusal(
      `There is no suggestion \`${oneLine(name, 40)}\`.`,
      '`selfsame directive suggestions` shows them.',
    );
  tx.remove(pathOf(found.id));
  return found;
}

const confirm = operation({
  name: 'directive confirm',
  summary: "File a model's suggestion as your own directive.",
  parameters: { id, task: { help: 'It has an end, and can be claimed. Otherwise it is standing.', type: 'flag' } },
  owner: ({ home }, input) =>
    transact(home, async (tx) => {
      const { id, text, project } = take(tx, input.id);
      const { directive } = fileDirective(tx, { text, project, standing: !input.task });
      await tx.commit(`Confirm ${id} as ${directive.id}: ${oneLine(text, 60)}`);
      return { data: directive, text: `Filed ${directive.id}, for ${project ?? 'everywhere'}:\n\n${directive.text}` };
    }),
});

const decline = operation({
  name: 'directive decline',
  summary: "Drop a model's suggestion.",
  parameters: { id },
  owner: ({ home }, input) =>
    transact(home, async (tx) => {
      const suggestion = take(tx, input.id);
      await tx.commit(`Decline ${suggestion.id}`);
      return { data: suggestion, text: `${suggestion.id} is dropped.` };
    }),
});

export function describeWaiting(suggestions: Suggestion[]): string {
  return `${plural(suggestions.length, 'suggested directive')} to confirm or decline: selfsame directive suggestions`;
}

export const suggestionOperations = [suggest, list, confirm, decline];
