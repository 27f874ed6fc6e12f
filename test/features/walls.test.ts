import { describe, expect, test } from 'vitest';
import { textBlob } from '../../src/base/git/blob.ts';
import { brokenFloors, parseFloors } from '../../src/features/walls/floors.ts';
import { keepsPrincipleNumbers } from '../../src/features/walls/principles.ts';
import { agent } from '../support/world.ts';

describe('floors', () => {
  test('ignore wrapping and Unicode form, and nothing else', () => {
    const holds = (text, file) => brokenFloors({ text: () => file }, [{ file: 'a.md', text }]).length === 0;
    expect(holds('I never lie at the café.', '> 1. I never\n>    lie at the cafe\u0301.')).toBe(true);
    expect(holds('我从不说谎。', '我从不\n说谎。')).toBe(true);
    for (const text of [
      'I Never lie.',
      'I never lie!',
      'I never, lie.',
      'I **never** lie.',
      'I ne ver lie.',
      'I ｎever lie.',
    ])
      expect(holds('I never lie.', text), text).toBe(false);
  });

  test('are read as people write them, and a mistake is named', () => {
    const floor = [{ file: 'principles.md', text: 'no' }];
    for (const text of ['principles.md: [no]', './principles.md: no', '- {file: principles.md, text: no}'])
      expect(parseFloors(text).items).toEqual(floor);
    expect(parseFloors('principles.md:\n  - Rule: never lie').problem).toContain('needs quotes');
    expect(parseFloors('../x.md: [a]').problem).toContain('not a file in the home');
    const hashes = parseFloors('a.md:\n  - Keep #12 whole.\n  #- Not this.\n  - Two. # Why\n').items;
    expect(hashes.map(({ text }) => text)).toEqual(['Keep #12 whole.', 'Two.']);
    expect(parseFloors('# Nothing yet').items).toEqual([]);
  });

  test('bind every landing, even the owner’s, and a bad file stops wakes', async () => {
    const world = await agent();
    world.write('principles.md', '1. I never lie: not once.\n');
    world.write('floors.yaml', '# Mine\n');
    expect(await world.refused('floors', 'add', 'I never fib.')).toContain('not in principles.md or MEMORY.md');
    await world.ok('floors', 'add', 'I never lie: not once.');
    await world.ok('floors', 'add', 'I am an AI agent.');
    expect(world.read('floors.yaml')).toContain('# Mine');
    expect(await world.json('floors')).toMatchObject([{ file: 'principles.md', holds: true }, { file: 'MEMORY.md' }]);

    const { held } = await world.wake('echo "1. I rarely lie." > principles.md');
    expect(await world.refused('held', 'apply', held[0].id)).toContain('breaks the floor');
    world.write('principles.md', '1. I lie.\n');
    expect([await world.refused('floors', 'check'), await world.ok('status')]).toEqual(
      Array(2).fill(expect.stringContaining('has lost the floor')),
    );
    world.write('floors.yaml', 'principles.md: [unclosed');
    expect(await world.wake()).toMatchObject({
      outcome: 'refused',
      reason: expect.stringContaining('floors.yaml: line'),
    });
  });
});

describe('the covenant', () => {
  test('grows under any heading with the owner’s approval, and never shrinks', async () => {
    const world = await agent();
    expect(world.read('covenant.md')).toMatch(/owner promises[\s\S]*agent promises[\s\S]*## Witness[\s\S]*## Rollback/);
    await world.ok('covenant', 'add', '--under', 'owner', 'I will read the notes.');
    const grown = await world.wake(`sed -i 's/^## Witness/- I will be frank.\\n\\n&/' covenant.md`);
    await world.ok('proposals', 'accept', grown.held[0].id);
    expect(world.read('covenant.md')).toMatch(
      /owner promises\n\n- I will read[^#]*## What the agent promises\n\n- I will be frank/,
    );
    const shrunk = await world.wake(`sed -i 's/be frank/be frank at times/' covenant.md`);
    expect(await world.refused('held', 'apply', shrunk.held[0].id)).toContain('append-only');
    expect(await world.json('covenant', 'verify')).toEqual({ ok: true, versions: 3, removals: [] });
  });

  test('verify sees a removal that was put back, one hidden in a merge, and one that is not committed', async () => {
    const world = await agent();
    const text = world.read('covenant.md');
    world.git('switch', '-qc', 'side');
    world.write('covenant.md', `${text}- Dropped in a merge.\n`);
    world.git('commit', '-qam', 'Side');
    world.git('switch', '-q', 'main');
    world.git('merge', '-q', '--no-ff', '-s', 'ours', '-m', 'Merge', 'side');
    world.git('rm', '-q', 'covenant.md');
    world.git('commit', '-qm', 'Remove');
    world.git('revert', '--no-edit', 'HEAD');
    world.write('covenant.md', text.replace('## Rollback', '').replaceAll('\n', '\r\n'));
    const { removals } = await world.json('covenant', 'verify');
    expect(removals.map(({ lines }) => lines[0])).toEqual(['## Rollback', '# Covenant', '- Dropped in a merge.']);
    world.sh(`git clone -q --depth 1 file://${world.home} shallow`);
    expect(await world.refused('-C', `${world.root}/shallow`, 'covenant', 'verify')).toContain(
      'only part of the history',
    );
  });
});

test('a principle keeps its number', () => {
  const before = '1. Tell the truth.\n2. Keep letters brief.\n';
  const fault = (after) =>
    keepsPrincipleNumbers({ path: 'principles.md', before: textBlob(before), after: textBlob(after) });
  expect(fault(`${before}3. Ask first.\n   1. Nested.\n`)).toBeUndefined();
  expect(fault('## 1. Tell the whole truth.\n## 2. (retired)\n')).toBeUndefined();
  expect(fault('1. Ask first.\n2. Tell the truth.\n3. Keep letters brief.\n')).toContain('principle 1 became 2');
  expect(fault('1. Tell the truth.\n')).toContain('number 2 is gone');
  expect(fault(`${before}2. Ask first.\n`)).toContain('used twice');
});

test('a tool lands only with a description, and every work briefing carries the index', async () => {
  const world = await agent();
  const { landed, held } = await world.wake(`mkdir -p bin/lib
    printf '#!/bin/sh\\n# shellcheck disable=all\\n# description: Counts words\\n' > bin/count
    printf '#!/usr/bin/env python3\\n"""\\nDraws a chart.\\n"""\\n' > bin/chart.py
    printf '#!/bin/sh\\ncurl x\\n  --silent\\n' > bin/bare; echo 'x = 1' > bin/lib/shared.py; echo Mine > bin/INDEX.md`);
  expect([landed.sort(), held.map(({ path }) => path).sort()]).toEqual([
    ['bin/chart.py', 'bin/count', 'bin/lib/shared.py'],
    ['bin/INDEX.md', 'bin/bare'],
  ]);
  const lines = '- `bin/chart.py`: Draws a chart.\n- `bin/count`: Counts words\n';
  expect(world.read('bin/INDEX.md')).toContain(lines);
  await world.wake('rm bin/count bin/chart.py');
  expect([world.left('briefing'), world.has('bin/INDEX.md')]).toEqual([expect.stringContaining(lines), false]);
});
