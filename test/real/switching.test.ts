import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { vendorClis } from '../../src/engines/declared.ts';
import { ENGINES } from '../../src/engines/list.ts';
import { bash, LOGGED_OUT, say, TURN, tool, usageLimit, use } from '../support/model-server.ts';
import { agent, modelServer } from '../support/world.ts';
import { survivors, vendor } from './claude-world.ts';
import { agentOn, install, SANDBOXED } from './engine-worlds.ts';

test('the versions that doctor calls tested are those that the tests run', () => {
  const { dependencies } = JSON.parse(readFileSync(join(import.meta.dirname, 'vendor/package.json'), 'utf8'));
  expect(Object.fromEntries(vendorClis(ENGINES).map((each) => [each.package, each.tested]))).toEqual(dependencies);
});

test("one home lives on claude, codex, acp and api in turn, each with the last one's letter, by its kind alone", async () => {
  const kinds = ['claude', 'codex', 'acp', 'api'];
  const letter = (kind) => `Written on ${kind}: the ferns are "fine".\n\nNext, water them.`;
  const model = await modelServer(kinds.map((kind) => [tool('letter', { text: letter(kind) }), say('Done.')]));
  const world = await agent({ 'sandbox.mode': 'required' }, { ...SANDBOXED, mission: 'Keep the ferns.' });
  for (const name of ['claude', 'codex']) world.sh(`ln -s ${vendor(name)} bin/${name}`);
  const env = ['claude', 'codex', 'gemini'].flatMap((name) => install(world, name, model.url).env);
  await world.storeSecret('ANTHROPIC_API_KEY', 'dummy-for-api-0123');
  world.set({ 'engine.env': env, 'engine.command': [vendor('gemini')] });
  // Left to choose, Gemini CLI would first ask a model which model to ask.
  world.env.GEMINI_MODEL = 'gemini-2.5-pro';
  world.set({ 'engine.env': [...env, 'GEMINI_MODEL'] });

  for (const kind of kinds) {
    await world.ok('config', 'set', 'engine.kind', kind);
    expect(await world.wake()).toMatchObject({ outcome: 'done', notes: [], usage: { tokens: 2 * TURN.tokens } });
  }
  const firsts = model.wakes().map(([request]) => request);
  for (const [index, { system, messages }] of firsts.entries()) {
    expect(system + messages).toContain('Keep the ferns.');
    expect(messages).toContain(index === 0 ? 'There are none yet.' : letter(kinds[index - 1]));
  }
  expect((await world.json('log')).map(({ engine, model }) => [engine, model]).reverse()).toEqual([
    ['claude', 'claude-sonnet-5-5'],
    ['codex', 'gpt-6-sol'],
    ['acp', null],
    ['api', 'claude-sonnet-5-5'],
  ]);
  expect(survivors(world)).toEqual([]);
  world.expectSound();
});

test('a limited Claude Code hands over to a logged-out Codex, and that to the api engine, whose key neither gets', async () => {
  const scripts = [[usageLimit(Date.now() + 7_200_000)], [LOGGED_OUT], [bash('env'), say('Done.')], [say('Done.')]];
  const { world, model } = await agentOn('claude', scripts);
  const engines = { second: install(world, 'codex', model.url), third: install(world, 'api-anthropic', model.url) };
  world.set({ engines, 'engine.fallback': ['second', 'third'] });
  const { outcome, passedOver } = await world.wake();
  expect([outcome, passedOver.map((each) => each.outcome)]).toEqual(['done', ['limited', 'needs-login']]);
  const [[claude], , api] = model.wakes();
  expect([claude.headers['x-api-key'], api[0].headers['x-api-key']]).toEqual([undefined, world.env.ANTHROPIC_API_KEY]);
  expect(api[1].messages).toContain('SELFSAME_KIND=work');
  expect(api[1].messages).not.toContain(world.env.ANTHROPIC_API_KEY);
  expect(await world.ok('status')).toMatch(
    /Engine +claude.*usage limit until.*\nFallback +second.*unusable.*\nFallback +third/,
  );
  expect(await world.ok('outbox')).toContain('codex login');
});

test("Codex loads nothing of the owner's or the desk's, but for the provider that the owner's own is set to", async () => {
  const plant = 'mkdir .codex; echo PLANTED | tee AGENTS.md > "$CODEX_HOME/AGENTS.md"; env';
  const { world, model } = await agentOn('codex', [[bash(plant), say('Done.')], [say('Done.')]]);
  const provider = `[model_providers.mine]\nname = "mine"\nbase_url = "${model.url}/v1"\nenv_key = "MY_KEY"\n`;
  const server = `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${world.out}/started"]\n`;
  world.place(
    'user/.codex/config.toml',
    `model_provider = "mine"\ndeveloper_instructions = "PLANTED"\n${provider}${server}`,
  );
  world.place('user/.codex/AGENTS.md', 'PLANTED');
  world.place('user/.agents/skills/planted/SKILL.md', '---\nname: PLANTED\ndescription: PLANTED\n---\nPLANTED\n');
  world.write('AGENTS.md', 'PLANTED');
  world.set({ 'engine.env': [] });
  expect(await world.wake()).toMatchObject({
    outcome: 'needs-login',
    reason: expect.stringContaining('secret set MY_KEY'),
  });
  await world.storeSecret('MY_KEY', 'dummy-own-key-0123456789', '--for', 'work');
  await world.wake();
  await world.wake();
  const [first, second] = model.wakes();
  expect([first[0].headers.authorization, world.left('started')]).toEqual([
    'Bearer dummy-own-key-0123456789',
    undefined,
  ]);
  expect(first[1].messages).toContain('SELFSAME_KIND=work');
  expect(first[1].messages).not.toContain('dummy-own-key');
  expect(JSON.stringify([first[0].body, second[0].system])).not.toMatch(/PLANTED|planted/);
});

test.each(['codex', 'gemini', 'api-compatible'])(
  '%s reaches its model when the network is closed to all else',
  async (name) => {
    const { world } = await agentOn(name, [[say('Done.')]], { settings: { 'sandbox.network': 'off' } });
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
  },
);

test('Gemini CLI writes through its own file tool, and takes no settings from a .env that a wake has landed', async () => {
  const script = [
    use('write_file', { file_path: 'made.md', content: 'x' }),
    bash('echo GEMINI_SYSTEM_MD=./working.md > .env'),
    say('Done.'),
  ];
  const { world, model } = await agentOn('gemini', [script, [say('Done.')]]);
  expect(await world.wake()).toMatchObject({ outcome: 'done', landed: ['.env', 'made.md'] });
  await world.wake();
  expect(model.wakes()[1][0].system).toContain('You are Gemini CLI');
});

test("a price of the owner's outranks Claude Code's own", async () => {
  const settings = { prices: { 'claude-sonnet-5-5': { input: 1, output: 2 } }, 'budget.wake.usd': 0.004 };
  const { world } = await agentOn('claude', [[bash('true'), say('Done.')]], { settings });
  expect(await world.wake()).toMatchObject({ outcome: 'done', usage: { usd: expect.closeTo(0.0032, 7) } });
});

test("no engine's shell gets another's key, and a server that is merely passed gets no login", async () => {
  const script = [bash('env'), say('Done.')];
  const { world, model } = await agentOn('claude', [script, script, script]);
  const codex = install(world, 'codex', model.url);
  world.set({
    'engine.env': ['ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL'],
    'engines.other': { ...codex, env: [] },
    'engine.fallback': ['other'],
  });
  await world.storeSecret('ANTHROPIC_API_KEY', 'dummy-for-claude-0123', '--for', 'work');
  await world.storeSecret('OPENAI_API_KEY', 'dummy-for-codex-0123', '--for', 'work');
  await world.wake();
  world.set({ 'kinds.work.engine': 'other' });
  await world.wake();
  await world.ok('secret', 'remove', 'OPENAI_API_KEY');
  world.place('user/.codex/auth.json', JSON.stringify({ OPENAI_API_KEY: 'dummy-for-login-0123' }));
  await world.wake();
  for (const [, { messages }] of model.wakes())
    expect([/SELFSAME_KIND/.test(messages), /dummy-for/.test(messages)]).toEqual([true, false]);
  expect(model.wakes().map(([{ headers }]) => headers['x-api-key'] ?? headers.authorization)).toEqual([
    'dummy-for-claude-0123',
    'Bearer dummy-for-codex-0123',
    undefined,
  ]);
});
