import { expect, test } from 'vitest';
import { agent } from '../../support/world.ts';

const files = (...paths) => paths.map((path) => `f=${path}; mkdir -p \${f%/*}; echo zebra > $f`).join('\n');

test("work lands whatever its folder is called, and a tool's output is named once as not committed", async () => {
  const world = await agent();
  const work = [
    'creations/app/dist/report.md',
    'creations/app/package.json',
    'creations/build/report.md',
    'creations/coverage/q1/press.csv',
    'target/customers.txt',
  ];
  const output = ['creations/app/dist/main.js', 'creations/app/node_modules/x/a.js', 'creations/build/a.pyc'];
  const { landed, notes } = await world.wake(files(...work, ...output));
  expect(landed.sort()).toEqual(work);
  expect(notes).toEqual([
    'Not committed, because of .gitignore: creations/app/dist/, creations/app/node_modules/, creations/build/a.pyc.',
  ]);
  expect(await world.ok('search', 'zebra')).toContain('creations/build/report.md');

  const next = await world.wake(`cat ${output.join(' ')} > "$OUT/kept"; ${files('creations/build/second.md')}`);
  expect(next).toMatchObject({ landed: ['creations/build/second.md'], notes: [] });
  expect(world.left('kept')).toBe('zebra\n'.repeat(3));

  world.script('echo more >> creations/app/dist/main.js; selfsame letter Built > "$OUT/reply"');
  expect(await world.ok('wake')).toContain('Not committed, because of .gitignore: creations/app/dist/.');
  expect(world.left('reply')).toContain('Not committed');
  world.expectSound();
});

test("a pattern of the owner's own hides what it names, however the file was saved", async () => {
  const world = await agent();
  world.write('.gitignore', Buffer.from('\uFEFF# Mine\r\nbuild/\r\n**/dist/ \r\nprivate/\r\n', 'utf16le'));
  const { landed, notes } = await world.wake(files('a/dist/x.md', 'private/build/x.md', 'build/x.md'));
  expect(landed).toEqual(['build/x.md']);
  expect(notes).toEqual(['Not committed, because of .gitignore: a/dist/, private/.']);
});
