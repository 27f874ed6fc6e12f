import { expect, test } from 'vitest';
import { fingerprint, textBlob } from '../../../src/base/git/blob.ts';
import { blobId } from '../../../src/base/git/git.ts';
import { agent } from '../../support/world.ts';

/** Two texts that ask for the same id as a change to this path. */
function collision(path, textOf) {
  const seen = new Map();
  for (let n = 0; ; n++) {
    const id = blobId(Buffer.from(JSON.stringify([[path, fingerprint(textBlob(textOf(n)))]]))).slice(0, 6);
    if (seen.has(id)) return { id, texts: [seen.get(id), textOf(n)] };
    seen.set(id, textOf(n));
  }
}

const writing = (world, path, text) => world.wake(`cp ${world.place('text', text)} ${path}`);

test.each([
  ['held changes', 'CLAUDE.md', (n) => `Rule ${n}\n`],
  ['proposals', 'principles.md', (n) => `Principle ${n}\n`],
  ['changes kept outside the home', 'big.bin', (n) => `${'x'.repeat(21_000)}${n}`],
])('two %s that ask for one id are both kept, and a repeat is neither', async (_name, path, textOf) => {
  const world = await agent({ 'limits.file': '20KB' });
  const { id, texts } = collision(path, textOf);
  const ids = [];
  for (const text of [...texts, texts[1]]) ids.push((await writing(world, path, text)).held[0].id);
  expect(ids[0].slice(2)).toBe(id);
  expect(ids[1]).not.toBe(ids[0]);
  expect(ids[2]).toBe(ids[1]);
  world.set({ 'limits.file': '1MB' });
  for (const at of [0, 1]) {
    await world.ok('held', 'apply', ids[at], '--overwrite');
    expect(world.read(path)).toBe(texts[at]);
  }
});

test('the same file of several megabytes is stored once, however many wakes write it', async () => {
  const world = await agent();
  const first = await world.wake('yes same | head -c 3000000 > big.bin');
  const second = await world.wake();
  const other = await world.wake('yes else | head -c 3000000 > big.bin');
  expect(second.held[0].id).toBe(first.held[0].id);
  expect(world.sh(`ls ${world.state('held')}`).split('\n')).toEqual([first.held[0].id, other.held[0].id].sort());
});
