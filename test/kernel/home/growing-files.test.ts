import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent, DUMMY_KEY } from '../../support/world.ts';

const lines = (bytes) => 'old entry\n'.repeat(Math.floor(bytes / 10));

test('a journal file at 2 MB takes more entries, in order, and no copy of it is stored', async () => {
  const world = await agent();
  const old = lines(2 * 2 ** 20 - 10);
  world.write('journal/log.md', old);
  const first = await world.wake('echo "The zebra came at last" >> journal/log.md');
  expect(first).toMatchObject({ held: [], landed: ['journal/log.part-2.md'] });
  expect(first.notes).toEqual([
    'journal/log.md is full (limits.file), so what was added to it is in journal/log.part-2.md.',
  ]);
  await world.wake('echo own >> journal/log.part-2.md; echo tiny >> journal/log.md');
  expect(world.read('journal/log.part-2.md')).toBe('The zebra came at last\nown\ntiny\n');
  expect(world.read('journal/log.md') === old).toBe(true);
  expect(existsSync(world.state('held'))).toBe(false);
  world.expectSound();
});

test('any file of lines goes on, part after part, while a rewrite, a secret and other files are held', async () => {
  const world = await agent({ 'limits.file': '20KB' });
  const paths = ['creations/prices.csv', 'journal/secret.md', 'journal/rewritten.md', 'creations/data.json'];
  for (const path of paths) world.write(path, lines(20_480));
  const add = 'yes new,row | head -c 16000 >> creations/prices.csv';
  const { held } = await world.wake(`${add}; echo ${DUMMY_KEY} >> journal/secret.md; echo 1 >> creations/data.json
    yes other | head -c 20500 > journal/rewritten.md`);
  expect(held.map(({ path }) => path).sort()).toEqual(paths.slice(1).sort());
  expect(world.everyObject()).not.toContain(DUMMY_KEY);
  expect((await world.wake(add)).landed).toEqual(['creations/prices.part-3.csv']);
  for (const part of [2, 3]) expect(world.read(`creations/prices.part-${part}.csv`)).toBe('new,row\n'.repeat(2000));
});

test('an entry that was held because its file was full can be applied', async () => {
  const world = await agent({ 'limits.file': '20KB' });
  world.write('journal/log.md', lines(20_480));
  const { held } = await world.wake('yes new entry | head -c 21000 >> journal/log.md');
  world.set({ 'limits.file': '21KB' });
  await world.ok('held', 'apply', held[0].id);
  expect(world.read('journal/log.part-2.md')).toBe('new entry\n'.repeat(2100));
});

test('a journal that the owner has taken past the limit takes more entries too', async () => {
  const world = await agent({ 'limits.file': '20KB' });
  world.write('journal/grown.md', 'short\n');
  await world.wake('');
  for (const name of ['grown', 'pasted']) world.write(`journal/${name}.md`, lines(30_000));
  const { held } = await world.wake('echo new >> journal/grown.md; echo new >> journal/pasted.md');
  expect(held).toEqual([]);
  for (const name of ['grown', 'pasted']) {
    expect(world.read(`journal/${name}.md`)).toBe(lines(30_000));
    expect(world.read(`journal/${name}.part-2.md`)).toBe('new\n');
  }
});
