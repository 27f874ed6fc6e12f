// A sample of passing and lasting faults on the real CLIs. The whole table is in ../engines/provider-errors.test.ts.
import { expect, test } from 'vitest';
import { bash, fail, say, TURN } from '../support/model-server.ts';
import { survivors } from './claude-world.ts';
import { agentOn, ENGINES, install } from './engine-worlds.ts';

const OVERLOADED = fail(529, 'overloaded_error', 'Overloaded');
const THROTTLED = fail(429, 'rate_limit_error', 'Slow down');
const coded = (status, code, message) => ({ status, error: { type: 'invalid_request_error', code, message } });

test.each([
  // On Opus, Claude Code would give up by itself after three of these.
  ['claude', [OVERLOADED, OVERLOADED, OVERLOADED], { 'engine.model': 'claude-opus-5-5' }],
  // Codex retries neither of these.
  ['codex', [THROTTLED, coded(503, 'server_is_overloaded', 'Busy')], {}],
  ['opencode', [OVERLOADED], {}],
  ['gemini', [fail(503, 'UNAVAILABLE', 'Overloaded')], {}],
])('%s rides out a passing fault with its context, and pays for no failed request', async (name, faults, settings) => {
  const script = [bash('echo "$((6 * 7)) ferns" | cat >> count.md; cat count.md'), ...faults, say('Done.')];
  const { world, model } = await agentOn(name, [script], { settings });
  const { outcome, usage } = await world.wake();
  expect([outcome, world.read('count.md'), survivors(world)]).toEqual(['done', '42 ferns\n', []]);
  expect([model.wakes()[0].length, model.wakes()[0].at(-1).messages]).toEqual([
    script.length,
    expect.stringContaining('42 ferns'),
  ]);
  expect(usage.tokens).toBe(ENGINES[name].stops.includes('tokens') ? 2 * TURN.tokens : null);
});

test.each(['claude', 'codex'])('on %s, a 429 that outlasts the wake is a failure and no usage limit', async (name) => {
  const throttled = { ...THROTTLED, headers: { 'retry-after': '100' } };
  const { world } = await agentOn(name, [[name === 'claude' ? throttled : THROTTLED]], {
    settings: { 'wake.timeout': name === 'claude' ? '1m' : '10s' },
  });
  expect(await world.wake()).toMatchObject({
    outcome: 'failed',
    reason: expect.stringContaining('429'),
    usage: { usd: 0 },
  });
  expect(world.schedule().block.kind).toBe('transient');
});

test('a Codex that was resumed still hears that it is near its cap', async () => {
  const script = [THROTTLED, bash('selfsame spend 1.25 Images; sleep 1'), say('Done.')];
  const { world, model } = await agentOn('codex', [script]);
  await world.wake();
  const { system, messages } = model.wakes()[0].at(-1);
  expect(system + messages).toMatch(/From selfsame, the runtime: .*write your letter/);
});

const ENDED = fail(403, 'permission_error', 'OAuth authentication is currently not allowed for this organization.');
const SPENT = fail(429, 'usage_limit_reached', 'Reached', {
  'x-codex-rate-limit-reached-type': 'workspace_owner_credits_depleted',
});

test.each([
  ['claude', 'an ended plan', ENDED, 'Renew it'],
  ['claude', 'a retired model', fail(404, 'not_found_error', 'model: x'), 'config set engine.model'],
  ['codex', 'spent credits', SPENT, 'Add credit'],
  ['codex', 'an unknown model', coded(404, 'model_not_found', 'Reworded'), 'config set engine.model gpt-6-sol'],
  [
    'gemini',
    'an unknown model',
    coded(404, 404, 'models/x is not found for API version v1beta'),
    'config set engine.model',
  ],
  ['api-anthropic', 'a disabled organization', coded(400, null, 'This organization has been disabled.'), 'console'],
])('on %s, %s alerts at once and the fallback takes over', async (name, _fault, turn, remedy) => {
  const { world, model } = await agentOn(name, [[turn], [say('Done.')]]);
  world.set({ 'engines.spare': install(world, 'api-compatible', model.url), 'engine.fallback': ['spare'] });
  expect(await world.wake()).toMatchObject({ outcome: 'done', passedOver: [{ outcome: 'needs-login' }] });
  expect(await world.json('outbox')).toMatchObject([{ kind: 'alert', text: expect.stringContaining(remedy) }]);
});

test('Codex lists a skill with its description', async () => {
  const { world, model } = await agentOn('codex', [[say('Done.')]]);
  world.write('.agents/skills/pruning/SKILL.md', '---\nname: pruning\ndescription: When ferns grow wild\n---\nCut.\n');
  await world.wake();
  const [[{ system, messages }]] = model.wakes();
  expect(system + messages).toContain('When ferns grow wild');
});
