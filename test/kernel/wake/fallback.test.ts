import { expect, test } from 'vitest';
import { engineOf } from '../../../src/engines/registry.ts';
import { systemRuntime } from '../../../src/features.ts';
import { Home } from '../../../src/kernel/home/home.ts';
import { onClock } from '../../support/clock.ts';
import { LOGGED_OUT, say, usageLimit } from '../../support/model-server.ts';
import { agent, FAST, modelServer, until, World } from '../../support/world.ts';

const HOUR = 3_600_000;

/** The api engine as `main`, and again as `spare`, each with a scripted model of its own. */
async function twoEngines(mainScripts, spareScripts, settings = {}) {
  const [main, spare] = await Promise.all([modelServer(mainScripts), modelServer(spareScripts)]);
  const on = ({ url }, model) => ({ kind: 'api', url, model });
  const engines = { engine: { ...on(main, 'big'), fallback: ['spare'] }, prices: { big: 'free', small: 'free' } };
  const world = await agent(
    { 'engines.spare': on(spare, 'small'), ...engines, 'budget.pace': false, ...settings },
    { mission: 'Work.' },
  );
  return { world, main, spare };
}

function engineWith(settings, codexConfig = '') {
  const world = new World();
  world.place('home/selfsame.yaml', JSON.stringify({ format: 1, ...settings }));
  world.place('user/.codex/config.toml', codexConfig);
  return engineOf(new Home(world.home, { ...systemRuntime, env: world.env }));
}

const DONE = [say('Done.')];
const limitedFor = (hours) => [(request) => usageLimit(Date.now() + hours * HOUR)(request)];
const models = async (world) => (await world.json('log')).reverse().map(({ model, outcome }) => `${model} ${outcome}`);

test('a fallback takes over at once, serves until the limit lifts, and then hands back', async () => {
  const { world } = await twoEngines([limitedFor(3), DONE], [DONE, DONE]);
  const clock = onClock(world, new Date().toISOString());
  const { outcome, passedOver } = await clock.wake('self');
  expect([outcome, passedOver.length, world.schedule().block]).toEqual(['done', 1, null]);
  await clock.wakeWhenDue();
  clock.advance('3h');
  await clock.wakeWhenDue();
  expect(await models(world)).toEqual(['big limited', 'small done', 'small done', 'big done']);
  expect(world.schedule().outages).toEqual([]);
});

test('with every engine limited, nothing launches before the first reset', async () => {
  const { world, main, spare } = await twoEngines([limitedFor(2)], [limitedFor(5)]);
  const clock = onClock(world, new Date().toISOString());
  expect((await clock.wake()).outcome).toBe('limited');
  await world.ok('send', 'News cannot lift a limit.');
  expect([Math.round(clock.gap()), (await clock.wake()).reason]).toEqual([
    120,
    expect.stringContaining('Every engine'),
  ]);
  expect([main.wakes().length, spare.wakes().length]).toEqual([1, 1]);
  await world.ok('resume');
  expect(await world.json('status')).toMatchObject({ block: null, outages: [] });
});

test('a lost login alerts once although the fallback carries on, and is tried less and less often', async () => {
  const { world } = await twoEngines([[LOGGED_OUT], [LOGGED_OUT], DONE], [DONE, DONE, DONE]);
  await world.wake();
  expect(await world.json('status')).toMatchObject({ healthy: true, outbox: { alerts: 1 } });
  const clock = onClock(world, new Date().toISOString());
  for (const wait of ['11m', '11m', '11m']) {
    clock.advance(wait);
    await clock.wake('self');
  }
  expect(await models(world)).toEqual([
    'big needs-login',
    'small done',
    'big needs-login',
    'small done',
    'small done',
    'big done',
  ]);
});

test('the fallback passes the budget gate like any wake, and an ordinary failure does not call on it', async () => {
  const broken = [{ status: 400, error: { message: 'No such thing' } }];
  const { world, spare } = await twoEngines([broken, [LOGGED_OUT]], [], { 'budget.day.wakes': 2 });
  expect([(await world.wake()).outcome, (await world.wake()).outcome, spare.wakes()]).toEqual([
    'failed',
    'needs-login',
    [],
  ]);
});

test('the daemon carries on at once when the owner changes a limited engine for another', async () => {
  const { world } = await twoEngines([[LOGGED_OUT]], [], { ...FAST, 'wake.min': '1h', 'engine.fallback': [] });
  const daemon = world.start(['run']);
  await until(() => daemon.output().includes('needs-login ('));
  await world.ok('config', 'set', 'engine.kind', 'command');
  await until(() => world.launches() === 1 && daemon.output().includes(' done ('));
  expect(await world.json('status')).toMatchObject({ healthy: true, block: null });
});

test('a schedule that has a block and no list of outages still waits out its limit', async () => {
  const world = await agent({}, { mission: 'Work.' });
  const until = new Date(Date.now() + HOUR).toISOString();
  const next = { at: until, cause: 'the last wake ended as limited', purpose: 'self' };
  const stored = { ...world.schedule(), next, failures: 1, block: { kind: 'limited', until, reason: 'A limit' } };
  world.write('ledger/schedule.json', JSON.stringify(stored));
  expect([(await world.wake()).outcome, (await world.json('status')).nextWakeAt, world.launches()]).toEqual([
    'limited',
    until,
    0,
  ]);
});

test('a kind of wake names its own engine, model and caps', async () => {
  const { world, main } = await twoEngines([], [DONE], {
    'kinds.work': { engine: 'spare', model: 'tiny', usd: 0.25, timeout: '3m' },
  });
  await world.wake();
  const { model, charged } = await world.json('show', 'last');
  expect([model, charged.usd, main.wakes()]).toEqual(['tiny', 0.25, []]);
  expect(await world.ok('brief')).toContain('stopped at 3m or $0.25');
});

test('an engine that is not installed is passed over, and doctor fails on it', async () => {
  const world = await agent({
    'engines.missing': { kind: 'codex' },
    'engine.fallback': ['command'],
    'kinds.work.engine': 'missing',
  });
  expect((await world.wake()).outcome).toBe('done');
  expect(await world.refused('doctor')).toMatch(/FAIL +engine +missing: `codex` was not found on PATH. Install Codex/);
});

test('doctor names a version that was not tested', async () => {
  const world = await agent({ engine: { kind: 'codex', command: [] } });
  world.place('bin/codex', '#!/bin/sh\necho codex-cli 9.1.0\n', 0o755);
  expect(await world.ok('doctor')).toMatch(/warn +engine +Codex 9\.1\.0 starts, but selfsame was tested with 0\./);
});

test('a name that stands for nothing, or half a price, is refused with its cause', async () => {
  const world = await agent({ 'engines.cheap': { kind: 'api' }, 'engine.fallback': ['cheap'] });
  const refusals = [
    ['engine.fallback', '[chaep]', 'Did you mean `cheap`?'],
    ['kinds.tlak.model', 'x', 'not a kind of wake'],
    ['kinds.talk.engine', 'nope', 'neither in `engines`'],
    ['engines.local.model', 'x', '`engines.local.kind` is missing'],
    ['prices.gpt-5.5', '{input: 2}', '`prices.gpt-5.5.output` is missing'],
    ['engine.url', 'localhost:11434', 'an http(s) URL'],
  ];
  for (const [key, value, cause] of refusals) expect(await world.refused('config', 'set', key, value)).toContain(cause);
  expect(await world.refused('config', 'unset', 'engines.cheap')).toContain('`engine.fallback` names `cheap`');
  await world.ok('config', 'set', 'prices.org/gpt-5.5:q4', '{input: 2, output: 3}');
  await world.ok('config', 'set', 'prices.org/gpt-5.5:q4.output', '4');
  expect((await world.json('config', 'get', 'prices')).value).toEqual({ 'org/gpt-5.5:q4': { input: 2, output: 4 } });
});

test.each([
  [{ kind: 'codex', model: 'claude-opus-4-6' }, 'gpt-6-sol'],
  [{ kind: 'codex', model: 'claude-opus-4-6', env: ['OPENAI_BASE_URL'] }, 'claude-opus-4-6'],
  [{ kind: 'claude', model: 'gemini-2.5-pro' }, 'claude-sonnet-5-5'],
  [{ kind: 'claude', model: 'gpt-5.5', env: ['ANTHROPIC_BASE_URL'] }, 'gpt-5.5'],
  [{ kind: 'claude', model: 'gpt-5.5', command: ['/opt/router'] }, 'gpt-5.5'],
  [{ kind: 'acp', model: 'claude-opus-4-6', command: ['gemini'] }, null],
  [{ kind: 'acp', model: 'claude-opus-4-6', command: ['opencode'] }, 'claude-opus-4-6'],
  [{ kind: 'acp', model: 'claude-sonnet-4-6', command: ['opencode'] }, null],
  [{ kind: 'codex', model: 'claude-sonnet-4-6', env: ['OPENAI_BASE_URL'] }, 'gpt-6-sol'],
  [{ kind: 'claude', model: 'claude-sonnet-4-6' }, 'claude-sonnet-4-6'],
  [{ kind: 'api', model: 'opus' }, 'claude-sonnet-5-5'],
  [{ kind: 'api', model: 'gpt-5.5' }, 'gpt-5.5'],
  [{ kind: 'api', provider: 'openai', model: 'gemini-2.5-pro', env: ['OPENAI_BASE_URL'] }, 'gemini-2.5-pro'],
])('with %j the model is %s', (engine, model) => {
  expect(engineWith({ engine }).model).toBe(model);
});

test.each([
  [{ kind: 'claude', model: 'claude-sonnet-4-6' }, 'claude-sonnet-5-5'],
  [{ kind: 'claude', model: 'claude-opus-4-20250514' }, 'claude-opus-5-5'],
  [{ kind: 'api', model: 'claude-3-5-haiku-latest' }, 'claude-haiku-5-5'],
  [{ kind: 'codex', model: 'gpt-5.5' }, 'gpt-6-sol'],
  [{ kind: 'api', model: 'gpt-5.4-mini' }, 'gpt-6-luna'],
  [{ kind: 'claude' }, undefined],
  [{ kind: 'claude', model: 'opus' }, undefined],
  [{ kind: 'claude', model: 'claude-opus-5-6' }, undefined],
  [{ kind: 'codex', model: 'gpt-6.3-astra' }, undefined],
  [{ kind: 'api', url: 'http://localhost:8080/v1', model: 'gpt-4o' }, undefined],
])('the successor of %j is %s', (engine, successor) => {
  expect(engineWith({ engine }).successor).toBe(successor);
});

test("doctor names a pinned model's successor, and the setting that pins it", async () => {
  const engine = { kind: 'api', model: 'claude-sonnet-4-6' };
  const world = await agent({ engine, 'kinds.dream.model': 'claude-haiku-4-5' });
  const commands = async () => (await world.run(['doctor'])).text.match(/config set \S*model [\w-]+/g);
  const forDreams = 'config set kinds.dream.model claude-haiku-5-5';
  expect(await commands()).toEqual(['config set engine.model claude-sonnet-5-5', forDreams]);
  await world.ok('config', 'set', 'engine.model', 'claude-sonnet-5-5');
  expect(await commands()).toEqual([forDreams]);
});

test("Codex's own provider is a gateway and gets its key, and Claude Code does not get the api engine's", () => {
  const config = 'model_provider = "mine"\n[model_providers.mine]\nenv_key = "GEMINI_API_KEY"\n';
  const env = ['GEMINI_API_KEY', 'OPENAI_API_KEY', 'ANTHROPIC_API_KEY'];
  expect(engineWith({ engine: { kind: 'codex', model: 'gemini-2.5-pro', env } }, config)).toMatchObject({
    model: 'gemini-2.5-pro',
    passed: ['GEMINI_API_KEY', 'OPENAI_API_KEY'],
  });
  const engines = { spare: { kind: 'api', model: 'gpt-5.5' } };
  expect(engineWith({ engine: { env, fallback: ['spare'] }, engines }).passed).toEqual([
    'GEMINI_API_KEY',
    'ANTHROPIC_API_KEY',
  ]);
});

test("a fallback's lost login is forgotten once the first engine works again", async () => {
  const { world } = await twoEngines([[LOGGED_OUT], DONE], [[LOGGED_OUT]]);
  await world.wake();
  expect(world.schedule().outages).toHaveLength(2);
  await world.wake();
  expect(await world.json('status')).toMatchObject({ outages: [], healthy: true });
});

test('init sets each engine up with its own model and key', async () => {
  const world = new World();
  const made = async (name, ...args) => {
    const env = { OPENAI_API_KEY: 'dummy-openai-0123' };
    const { code, text } = await world.run(['init', name, '--yes', ...args], { env });
    return code === 0 ? (await world.json('-C', name, 'status')).engine : text;
  };
  expect(await made('a', '--engine', 'codex', '--billing', 'api')).toMatchObject({
    model: 'gpt-6-sol',
    billing: 'API (OPENAI_API_KEY)',
  });
  expect(await made('b', '--engine', 'codex')).toMatchObject({ billing: "subscription (Codex's own login)" });
  expect(await made('c', '--engine', 'api', '--model', 'gpt-5.4-mini')).toMatchObject({
    billing: 'API (OPENAI_API_KEY, which is not stored yet)',
  });
  expect(await made('d', '--url', 'http://localhost:11434/v1', '--model', 'qwen3')).toMatchObject({
    kind: 'api',
    model: 'qwen3',
  });
  expect(await made('e', '--engine', 'acp')).toMatchObject({ model: null, metering: 'none' });
  expect(await made('g', '--model', 'gpt-5.5')).toContain('does not run gpt-5.5');
  expect(await made('h', '--engine', 'api', '--model', 'llama3.2')).toContain('--url');
  expect(await made('f', '--url', 'http://localhost:11434/v1')).toContain('--model');
});
