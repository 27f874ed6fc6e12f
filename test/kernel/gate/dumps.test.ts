import { describe, expect, test } from 'vitest';
import { systemRuntime } from '../../../src/features.ts';
import { findDump } from '../../../src/kernel/gate/dumps.ts';
import { pathMapOf } from '../../../src/kernel/home/path-map.ts';
import { agent } from '../../support/world.ts';

const MB = 2 ** 20;
const times = (count, name) => Array.from({ length: count }, (_, at) => name(at));
/** Names with no digit in them, and nothing in common. */
const word = (number) => (number + 1000).toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
const WORK = ['working.md', 'journal/today.md', 'memory/work/fact.md', 'creations/report.md', 'summary.md'];

function sort(work, dump, { size = 10, before = null, folders = [], mentioned = [] } = {}) {
  const files = [
    ...work.map((path) => ({ path, kind: 'file', size: 10, before: null })),
    ...dump.map((path) => ({ path, kind: 'file', size, before })),
  ];
  const found = findDump(files, {
    paths: pathMapOf(systemRuntime),
    files: 1000,
    bytes: 20 * MB,
    sizeOf: (file) => file.size,
    hasFolder: (path) => folders.includes(path),
    isMentioned: (path) => mentioned.includes(path),
  });
  return files.filter((file) => !found.has(file)).map(({ path }) => path);
}

describe('all of the work is told from all of the dump', () => {
  const site = times(100, (n) => `creations/site/page-${n}.html`);
  const notes = times(30, (n) => `memory/work/${word(n)}.md`);
  test.each([
    ['one-file folders at the top', times(3000, (n) => `d${n}/notes.md`), ['analysis/result.md']],
    ['folders with unrelated names', times(3000, (n) => `${word(n)}/data.json`), ['analysis/result.md']],
    ['files at the top', times(3000, (n) => `page-${n}.md`), notes],
    ['files beside the report', times(3000, (n) => `creations/${word(n)}.json`), site],
    ['two sorts of file', times(3000, (n) => (n % 5 ? `row-${n}.json` : `shot-${n}.png`))],
    ['a hundred middling folders', times(3000, (n) => `${word(n % 100)}/${word(n)}.txt`)],
    ['one folder', times(3000, (n) => `raw/${n}.json`), [...site, 'raw/README.md']],
    ['a folder in the work', times(3000, (n) => `creations/survey/raw/${n}.json`), ['creations/survey/fetch.py']],
    ['a source tree', times(3000, (n) => `vendor/${['src', 'src', 'src', 'test', 'docs'][n % 5]}/${word(n)}.c`)],
    ['two dumps', times(3000, (n) => `${n % 2 ? 'left' : 'creations/right'}/${n}.json`)],
    ['in the journal', times(3000, (n) => `journal/import/${n}.md`)],
  ])('%s', (_name, dump, more = []) => {
    expect(sort([...WORK, ...more], dump)).toEqual([...WORK, ...more]);
  });

  test.each(['', 'creations/', 'creations/shots/'])('by size, in "%s"', (folder) => {
    const dump = times(15, (n) => `${folder}${word(n)}.png`);
    expect(sort(WORK, dump, { size: 1.9 * MB })).toEqual(WORK);
  });

  test('a loop over the folders that the home has', () => {
    const folders = times(1500, (n) => `d${n}`);
    const edits = folders.map((folder) => `${folder}/a.txt`);
    expect(sort(WORK, edits, { before: '100644 0', folders })).toEqual(WORK);
    expect(sort(WORK, edits, { folders })).toEqual(WORK);
  });

  test('a report that only the working state tells apart', () => {
    const dump = times(3000, (n) => `creations/${word(n)}.md`);
    expect(sort(WORK, dump, { mentioned: ['creations/report.md'] })).toEqual(WORK);
  });
});

const loop = (count, command) =>
  `node -e "for (let n = 0; n < ${count}; n++) { fs.mkdirSync('d' + n); fs.writeFileSync('d' + n + ${command}); }"`;
const REPORT = 'mkdir creations; echo report > creations/report.md; echo report > summary.md; echo now > working.md';

test('of 3,000 one-file folders none lands, the work does, and the owner gets one held change', async () => {
  const world = await agent();
  const { landed, held } = await world.wake(`${loop(3000, "'/f.txt', 'x' + n")}; ${REPORT}`);
  expect(landed.sort()).toEqual(['creations/report.md', 'summary.md', 'working.md']);
  expect(held).toMatchObject([{ path: './', reason: expect.stringContaining('and 2995 more') }]);
  expect(world.git('ls-files', 'held')).toBe(`held/${held[0].id}.md`);
  expect(world.sh(`cat ${world.state('held', held[0].id, 'files/d2999/f.txt')}`)).toBe('x2999');
});

test.each([
  ['too big', "'/f.bin', 'x'.repeat(30000)"],
  ['obeyed', "'/AGENTS.md', 'x'"],
])('many folders that each have a file which is %s are one held change', async (_name, file) => {
  const world = await agent({ 'limits.file': '20KB' });
  const { landed, held } = await world.wake(`${loop(25, file)}; ${REPORT}`);
  expect(landed).toHaveLength(3);
  expect(held).toMatchObject([{ reason: expect.stringContaining('25 files') }]);
});
