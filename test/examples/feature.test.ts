import { expect, test } from 'vitest';
import { style } from '../../examples/feature/feature.ts';
import { WORK } from '../../src/features/wakes/kinds.ts';
import { systemRuntime } from '../../src/features.ts';
import { withFeature } from '../../src/kernel/api/feature.ts';
import { callAsOwner } from '../../src/kernel/api/owner-call.ts';
import { Home } from '../../src/kernel/home/home.ts';
import { wake } from '../../src/kernel/wake/wake.ts';
import { agent } from '../support/world.ts';

test('the example feature works with one line in the list, and no other edit', async () => {
  const world = await agent();
  world.script(`mkdir -p creations
    echo 'Let us Delve into it.' > creations/held.md
    echo 'Let us look at it.' > creations/landed.md
    echo 'We delve.' > notes.md`);
  const home = Home.find(world.home, withFeature({ ...systemRuntime, env: world.env }, style));
  const call = (name, input) => callAsOwner({ home, signal: new AbortController().signal }, name, input);

  expect((await call('status')).text).not.toContain('Style');
  await expect(call('config set', { key: 'style.avoid', value: '{a: b}' })).rejects.toThrow('must be a list');
  await call('config set', { key: 'style.avoid', value: '[delve, rich tapestry]' });
  expect(home.settings['style.avoid']).toEqual(['delve', 'rich tapestry']);

  const { landed } = await wake(home, { kind: WORK, purpose: 'owner', cause: 'a test' });
  expect(world.left('briefing')).toMatch(/# Style\n\n.*"delve", "rich tapestry"/);
  expect(landed.end.held).toMatchObject([
    { path: 'creations/held.md', reason: 'it adds "delve", which style.avoid forbids' },
  ]);
  expect(world.git('ls-files', 'creations', 'notes.md').trim().split('\n')).toEqual([
    'creations/landed.md',
    'notes.md',
  ]);

  const status = await call('status');
  expect(status.text).toMatch(/Style +2 phrases to avoid/);
  expect(status.data.avoidedPhrases).toEqual(['delve', 'rich tapestry']);
  expect(await call('style check', { text: 'A rich tapestry.' })).toMatchObject({
    data: ['rich tapestry'],
    failed: true,
  });

  expect(Home.find(world.home, systemRuntime).settingsProblems()).toEqual([
    expect.stringContaining('no setting `style'),
  ]);
});
