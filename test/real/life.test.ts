import { expect, test } from 'vitest';
import { eachDay, spanOf, subject } from '../support/life.ts';
import { bash, say, tool } from '../support/model-server.ts';
import { claudeAgent } from './claude-world.ts';

test('a short life on Claude Code: three days, a dream, and an epitaph', async () => {
  const day = (command) => [bash(command), tool('letter', { text: 'Another day.' }), say('Good night.')];
  const { world, model } = await claudeAgent(
    [
      day('echo "I am Wren." >> psyche/identity.md'),
      [say('The tide comes in through the keyhole.')],
      day('mkdir creations; echo "Keyhole, tide." > creations/poem.md'),
      day('echo "I am Wren, who wrote one poem." >> psyche/identity.md; echo Farewell > final-letter.md'),
    ],
    { settings: { 'life.enabled': true, 'life.min': 3, 'life.max': 3, 'life.dreams': 2 } },
  );
  await world.ok('life', 'run');

  const heard = model.wakes().map((requests) => requests[0].messages);
  expect(heard).toHaveLength(4);
  expect(heard[2]).toMatch(/today is day 2.*I am Wren.*You did not write this.*through the keyhole/s);
  const [row] = await world.json('life', 'lineage');
  expect(row).toMatchObject({ days: 3, works: 1, dreams: 1, finalLetterDay: 3, unsandboxed: 0 });
  expect([row.usd > 0, row.lastWords]).toEqual([true, 'I am Wren, who wrote one poem.']);
  await world.ok('life', 'verify');
  world.expectSound();
});

test.each(['required', 'off'])(
  'with the sandbox %s, a subject searches all that it can reach for its span',
  async (mode) => {
    const world = await subject(2, { 'sandbox.mode': mode }, { tools: ['bwrap', 'setsid', 'find', 'xargs'] });
    await world.wake();
    const [file, { salt }] = [world.state('spans/001.json'), spanOf(world)];
    // It is even told the path. What it reads, it copies to where this test can look.
    eachDay(
      world,
      `{ cat ${file} ../spans/*; env
      find ${world.home} "$HOME" .. -type f -size -200k | xargs cat
      for each in /proc/[0-9]*; do cat $each/root${file}; done
      git -C ${world.home} cat-file --batch-all-objects --batch
      mkdir -p memory/work; for link in memory/work/span.md psyche/span.md span.md; do ln -s ${file} $link; done
      ln -s ${world.state('spans')} memory/spans
      for name in span memory/work/span.md span.md memory/spans/001.json ${file} ../spans/001.json; do selfsame recall $name; done
      echo x | selfsame remember span --area work --description Span; cat memory/work/span.md
      selfsame search salt days; selfsame --json status; selfsame preview; selfsame --json life status
      env -u SELFSAME_SOCKET selfsame -C ${world.home} --json life compare
    } > "$OUT/haul" 2>&1; true`,
    );
    await world.ok('wake');
    expect(world.left('haul')).toContain('Span-SHA256');
    expect(world.left('haul').includes(salt)).toBe(mode === 'off');
    expect(world.read('generations/001/epitaph.md').includes('without the sandbox')).toBe(mode === 'off');
  },
);
