import { expect, test } from 'vitest';
import { systemRuntime } from '../../../src/features.ts';
import { Home } from '../../../src/kernel/home/home.ts';
import { sectionsFor } from '../../../src/kernel/wake/sections.ts';
import { wake } from '../../../src/kernel/wake/wake.ts';
import { agent } from '../../support/world.ts';

const RULE = 'Never write to a customer.';

test('every kind of wake is briefed with the directives, also one that asks for no section', async () => {
  const world = await agent({}, { mission: RULE });
  const forgetful = { name: 'forgetful', prompt: 'prompts/dream.md', depth: 'slice', parts: [], tools: [] };
  const features = [...systemRuntime.features, { name: 'forgetful', kinds: [forgetful] }];
  const home = Home.find(world.home, { ...systemRuntime, env: world.env, features });

  const kinds = features.flatMap(({ kinds = [] }) => kinds);
  const isBriefed = (kind) => sectionsFor(kind, home).some((each) => each.name === 'directives' && each.required);
  expect(kinds.length).toBeGreaterThan(10);
  expect(kinds.filter((kind) => !isBriefed(kind))).toEqual([]);

  await wake(home, { kind: forgetful, purpose: 'owner', cause: 'a test' });
  expect(world.left('briefing')).toContain(RULE);
});
