// Probes are questions with known answers. They are asked before and after each fold, to find out whether the fold lost
// anything.
import { isSeq } from 'yaml';
import { parseFlag } from '../../base/text/document.ts';
import { KB, plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { sameWords } from '../../base/text/similar-words.ts';
import { columns, decodeText, nearest, oneLine } from '../../base/text/text.ts';
import { operation } from '../../kernel/api/operation.ts';
import type { Rule } from '../../kernel/gate/rules.ts';
import { checkWords } from '../../kernel/home/clean-words.ts';
import type { Files } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { isMapping } from '../../kernel/settings/record-types.ts';
import { KERNEL_FILE, PRINCIPLES_FILE } from '../memory/hot.ts';
import { View } from '../memory/view.ts';
import { searchLexically } from '../search/search.ts';
import { unwrapped } from '../walls/floors.ts';
import { editOwnerList, ownerList, requireList } from '../walls/owner-list.ts';

const PROBES_FILE = 'probes.yaml';
const HEADING = 'Questions that memory must go on answering. A fold that loses a required one is held.';
const FIELDS = ['question', 'answer', 'required'];
const MOST_PROBES = 100;
const NOTES_READ = 5;

/** One question of the owner's, and words that its answer must have. A fold that loses a `required` answer is held. */
export interface Probe {
  question: string;
  answer: string;
  required: boolean;
}

function probeFrom(entry: unknown, index: number): Probe {
  const given = isMapping(entry) ? entry : {};
  const { question, answer } = given;
  const required = parseFlag(given.required || false);
  const stray = Object.keys(given).find((name) => !FIELDS.includes(name));
  const subject = `probe ${index + 1}`;
  if (stray) throw new Error(`${subject} has no field \`${stray}\`; did you mean \`${nearest(stray, FIELDS)}\``);
  if (required === undefined) throw new Error(`${subject}: \`required\` must be true or false`);
  if (typeof question !== 'string' || typeof answer !== 'string' || !question.trim() || !answer.trim())
    throw new Error(`${subject} needs a \`question\` and an \`answer\`, each as text`);
  return { question, answer, required };
}

const parseProbes = ownerList(PROBES_FILE, (value) => {
  if (!Array.isArray(value)) throw new Error('it must be a list, each item with a `question` and an `answer`');
  if (value.length > MOST_PROBES) throw new Error(`it may have ${MOST_PROBES} probes, not ${value.length}`);
  return value.map(probeFrom);
});

export function readProbes(files: Files): Probe[] {
  return requireList(parseProbes(files.text(PROBES_FILE)), 'No fold runs until that is mended.');
}

export const probesStayValid: Rule = ({ path, after }) =>
  path === PROBES_FILE ? parseProbes(after && decodeText(after.bytes)).problem : undefined;

function hasAnswer(text: string, answer: string): boolean {
  const word = unwrapped(answer)
    .toLowerCase()
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const start = /^[a-z\d]/.test(word) ? '(?<![a-z\\d])' : '';
  const end = /[a-z\d]$/.test(word) ? '(?![a-z\\d])' : '';
  return new RegExp(start + word + end).test(unwrapped(text).toLowerCase());
}

/**
 * For each probe, the file that answers it, or null. Only the self and current notes count: the journal and the letters
 * keep every answer for ever, and would hide any loss.
 */
export async function askProbes(view: View, probes: Probe[]): Promise<(string | null)[]> {
  if (probes.length === 0) return [];
  const { found } = await view.look((database) =>
    probes.map(({ question }) => {
      const asked = { text: question, filters: { tiers: ['cool' as const], areas: [] }, limit: 3 * NOTES_READ };
      const hits = searchLexically(view.home, database, asked).filter(({ supersededBy }) => !supersededBy);
      return [...new Set(hits.map(({ path }) => path))].slice(0, NOTES_READ);
    }),
  );
  return probes.map(
    ({ answer }, at) =>
      [...(found[at] ?? []), KERNEL_FILE, PRINCIPLES_FILE].find((path) => hasAnswer(view.text(path) ?? '', answer)) ??
      null,
  );
}

function describeProbes(probes: (Probe & { foundIn: string | null })[]): string {
  const rows = probes.map(({ question, answer, required, foundIn }, at) => [
    `${at + 1}.`,
    oneLine(question, 70),
    oneLine(answer, 30),
    required ? 'required' : '',
    foundIn ?? 'NOT ANSWERED',
  ]);
  return columns(rows) || 'There is no probe. `selfsame probes add QUESTION --answer TEXT` makes one.';
}

function askingOperation(name: string, summary: string, mayFail: boolean) {
  return operation({
    name,
    summary,
    parameters: {},
    async owner({ home }) {
      const probes = readProbes(home);
      const answers = await askProbes(new View(home), probes);
      const data = probes.map((probe, at) => ({ ...probe, foundIn: answers[at] ?? null }));
      return { data, text: describeProbes(data), failed: mayFail && answers.includes(null) };
    },
  });
}

const add = operation({
  name: 'probes add',
  summary: 'Add a question that is asked of memory before and after each fold.',
  help: { heading: 'upkeep', group: 'Questions that memory must go on answering: list, add, remove, check.' },
  parameters: {
    question: { help: 'As you would search for it.', position: 'prose' },
    answer: { help: `Words that the kernel, the principles or one of the first ${NOTES_READ} notes must have.` },
    required: { help: 'A fold that loses the answer is held, and not only reported.', type: 'flag' },
  },
  owner: ({ home }, { required, ...input }) =>
    transact(home, async (tx) => {
      const question = unwrapped(checkWords('The question', input.question, KB));
      const probe = { question, answer: unwrapped(checkWords('The answer', input.answer, KB)), required };
      const probes = readProbes(tx);
      const earlier = probes.findIndex((each) => sameWords(each.question, question));
      if (earlier < 0 && probes.length >= MOST_PROBES)
        throw new Refusal(`There may be ${plural(MOST_PROBES, 'probe')}.`);
      editOwnerList(tx, PROBES_FILE, HEADING, (yaml) => {
        if (!isSeq(yaml.contents)) yaml.contents = yaml.createNode([]);
        yaml.set(earlier < 0 ? probes.length : earlier, yaml.createNode({ ...probe, required: String(required) }));
      });
      const [foundIn = null] = await askProbes(new View(home), [probe]);
      await tx.commit(`Add a probe: ${oneLine(question, 50)}`);
      const state = foundIn ? `${foundIn} answers it.` : 'Nothing answers it now, so it guards nothing yet.';
      return { data: { ...probe, foundIn }, text: `${earlier < 0 ? 'Added' : 'Replaced'} the probe. ${state}` };
    }),
});

const remove = operation({
  name: 'probes remove',
  summary: 'Remove a probe.',
  parameters: { number: { help: 'As `probes list` shows it.', position: 'word', type: 'count' } },
  owner: ({ home }, { number }) =>
    transact(home, async (tx) => {
      const probe = readProbes(tx)[number - 1];
      if (!probe) throw new Refusal(`There is no probe ${number}.`, '`selfsame probes` lists them.');
      editOwnerList(tx, PROBES_FILE, HEADING, (yaml) => yaml.delete(number - 1));
      await tx.commit(`Remove a probe: ${oneLine(probe.question, 50)}`);
      return { data: probe, text: `Removed: ${oneLine(probe.question)}` };
    }),
});

export const probeOperations = [
  add,
  askingOperation('probes list', 'List the probes, each with the file that answers it.', false),
  askingOperation('probes check', 'The same, and exit 1 if one is not answered.', true),
  remove,
];
