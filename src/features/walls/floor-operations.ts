import { isMap, isSeq } from 'yaml';
import { KB, plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { columns, oneLine } from '../../base/text/text.ts';
import { operation } from '../../kernel/api/operation.ts';
import { checkWords } from '../../kernel/home/clean-words.ts';
import type { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { brokenFloors, describeBreak, FLOORS_FILE, type Floor, floorFile, readFloors, unwrapped } from './floors.ts';
import { editOwnerList } from './owner-list.ts';

const HEADING = 'Sentences that must stay in these files, word for word. A wake cannot change this list.';
const USUAL_FILES = ['principles.md', 'MEMORY.md'];

function namedFile(given: string): string {
  try {
    return floorFile(given);
  } catch (error) {
    throw new Refusal(`${(error as Error).message}.`, undefined, 'usage');
  }
}

const add = operation({
  name: 'floors add',
  summary: 'Make a sentence of the principles or the kernel one that no change may remove or reword.',
  help: { heading: 'memory', group: 'Sentences that must stay in the principles and the kernel: list, add, check.' },
  parameters: {
    text: { help: 'The sentence, as the file has it.', position: 'prose' },
    file: { help: 'Where it must stay. If left out, whichever of principles.md and MEMORY.md has it.', optional: true },
  },
  owner: ({ home }, input) =>
    transact(home, async (tx) => {
      const text = unwrapped(checkWords('The sentence', input.text, 2 * KB));
      const places = input.file === undefined ? USUAL_FILES : [namedFile(input.file)];
      const file = places.find((each) => brokenFloors(tx, [{ file: each, text }]).length === 0);
      if (!file) {
        const hint = 'Write it there first, and give it word for word. Only wrapping and Unicode form may differ.';
        throw new Refusal(`That sentence is not in ${places.join(' or ')}.`, hint);
      }
      if (readFloors(tx).some((each) => each.file === file && unwrapped(each.text) === text))
        return { data: { file, text, added: false }, text: `That is a floor of ${file} already.` };
      editOwnerList(tx, FLOORS_FILE, HEADING, (yaml) => {
        if (isSeq(yaml.contents)) return yaml.add({ file, text });
        if (!isMap(yaml.contents)) yaml.contents = yaml.createNode({});
        if (isSeq(yaml.get(file, true))) yaml.addIn([file], text);
        else yaml.set(file, yaml.createNode([yaml.get(file) || [], text].flat()));
      });
      await tx.commit(`Add a floor to ${file}: ${oneLine(text, 50)}`);
      return { data: { file, text, added: true }, text: `Added a floor to ${file}. To lift it, edit ${FLOORS_FILE}.` };
    }),
});

function survey(home: Home): (Floor & { holds: boolean })[] {
  const floors = readFloors(home);
  const broken = brokenFloors(home, floors);
  return floors.map((floor) => ({ ...floor, holds: !broken.includes(floor) }));
}

const list = operation({
  name: 'floors list',
  summary: 'List the sentences that must stay in the principles and the kernel.',
  parameters: {},
  owner({ home }) {
    const data = survey(home);
    const rows = data.map(({ file, text, holds }) => [holds ? 'holds' : 'BROKEN', file, unwrapped(text)]);
    return { data, text: columns(rows) || 'There is no floor. `selfsame floors add TEXT` makes one.' };
  },
});

const check = operation({
  name: 'floors check',
  summary: 'Compare every floor with its file. Exits 1 if one is broken.',
  parameters: {},
  owner({ home }) {
    const all = survey(home);
    const broken = all.filter(({ holds }) => !holds);
    const text = broken.map((floor) => `${describeBreak(floor)}.`).join('\n');
    return {
      data: { ok: broken.length === 0, floors: all.length, broken },
      text: text || `${plural(all.length, 'floor')}, and none is broken.`,
      failed: broken.length > 0,
    };
  },
});

export const floorOperations = [add, list, check];
