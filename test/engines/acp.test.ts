// An agent that selfsame does not know. Gemini CLI and opencode are in test/real/conformance.test.ts.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agent } from '../support/world.ts';

const AGENT = join(import.meta.dirname, '../support/acp-agent.ts');

async function onAgent(manner, settings = {}) {
  const world = await agent({}, { mission: 'Keep the ferns.' });
  world.set({ 'engine.kind': 'acp', 'engine.command': ['node', AGENT, manner, join(world.out, 'got')], ...settings });
  return world;
}

test.each([
  ['plain', 'prompt'],
  ['system', 'systemPrompt'],
])('a %s agent gets the briefing in its %s, and only its wakes and minutes are capped', async (manner, place) => {
  const world = await onAgent(manner);
  expect(await world.wake()).toMatchObject({ outcome: 'done', usage: { usd: null, tokens: null } });
  const got = JSON.parse(world.left('got'));
  expect(JSON.stringify(got[place])).toContain('Keep the ferns.');
  expect([JSON.stringify(got.prompt).includes('This is wake'), got.mcpServers[0].name]).toEqual([true, 'selfsame']);
  expect((await world.json('show', 'last')).transcript).toBe('> Hello, world.');
  expect(await world.ok('doctor')).toMatch(
    /warn +caps +acp: It reports no usable cost[\s\S]*warn +engine +scripted 1.2.3 starts, but/,
  );
});

test('it is refused the web when tools.web is off', async () => {
  const world = await onAgent('fetching', { 'tools.web': false });
  await world.wake();
  expect(JSON.parse(world.left('got')).permission).toEqual({ outcome: 'selected', optionId: 'no' });
});

test.each([
  ['logged-out', {}, 'needs-login', 'Authentication required'],
  ['crashing', {}, 'failed', 'exited with code 3: Out of cheese'],
  ['refusing', {}, 'failed', 'refused to go on'],
  ['plain', { 'engine.model': 'huge' }, 'needs-login', 'has no model huge. It has: vendor/small'],
])('a %s agent with %j ends as %s', async (manner, settings, outcome, reason) => {
  const world = await onAgent(manner, settings);
  expect(await world.wake()).toMatchObject({ outcome, reason: expect.stringContaining(reason) });
});
