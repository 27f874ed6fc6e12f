// The built-in loop against a scripted model that behaves badly. What every engine must do is in test/real/conformance.test.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../src/base/system/package.ts';
import { bash, fail, say, TURN, tool, use } from '../support/model-server.ts';
import { agent, modelServer } from '../support/world.ts';

async function onApi(scripts, settings = {}) {
  const model = await modelServer(scripts);
  const engine = { kind: 'api', url: model.url, model: 'small' };
  const world = await agent({ engine, prices: { small: 'free' }, ...settings });
  return { world, model };
}

const raw = (name, json) => ({ call: { name, json } });

test('its file and shell tools work, and say what is wrong with a call', async () => {
  const script = [
    use('write_file', { path: 'a/b.md', content: 'one two two $& \n' }),
    use('edit_file', { path: 'a/b.md', old: 'two', new: 'x' }),
    use('edit_file', { path: 'a/b.md', old: 'one', new: '$& three' }),
    bash('mkfifo pipe; yes line | head -n 9000 > long.md; cat long.md; sleep 60 &'),
    use('read_file', { path: 'long.md', offset: 20_000 }),
    use('read_file', { path: 'pipe' }),
    use('shell', { command: 'rm pipe; echo begun; sleep 60', timeout: 1 }),
    use('shell', { cmd: 'ls' }),
    say('Done.'),
  ];
  const { world, model } = await onApi([script]);
  expect(await world.wake()).toMatchObject({ outcome: 'done', usage: { usd: 0, tokens: script.length * TURN.tokens } });
  expect(world.read('a/b.md')).toBe('$& three two two $& \n');
  const { messages } = model.wakes()[0].at(-1);
  const said = [
    '2 times, and must be there once',
    '(25000 characters left out)',
    'read on with offset 40000',
    'pipe is not a file',
  ];
  for (const part of [...said, 'begun\n\n(stopped after 1 seconds)', '`command` is missing'])
    expect(messages).toContain(part);
});

test('a malformed call is answered, so that the model can mend it', async () => {
  const script = [
    raw('letter', '{"text": "Half'),
    raw('teleport', '{}'),
    raw('letter', '[1]'),
    tool('letter', { text: 'Whole.' }),
    say('Done.'),
  ];
  const { world, model } = await onApi([script]);
  expect((await world.wake()).outcome).toBe('done');
  expect(model.wakes()[0].at(-1).messages).toMatch(
    /Invalid input for tool letter[\s\S]*unavailable tool 'teleport'[\s\S]*Letter saved/,
  );
  expect((await world.json('show', 'last')).transcript).toMatch(/letter: refused[\s\S]*teleport: refused/);
});

test.each([
  ['calls that stay malformed', raw('shell', '{{{'), 'malformed tool calls', 4],
  ['rambling', { ...say('and so on '.repeat(500)), finish: 'length' }, 'cut off', 4],
  ['one call over and over', bash('echo same'), 'the same call 6 times', 6],
])('after %s, the wake is recorded and keeps its work', async (_name, turn, reason, requests) => {
  const { world, model } = await onApi([[bash('echo kept > kept.md'), turn]]);
  const result = await world.wake();
  expect(result).toMatchObject({ outcome: 'failed', landed: ['kept.md'], nextWakeAt: expect.any(String) });
  expect([result.reason, model.wakes()[0].length]).toEqual([expect.stringContaining(reason), 1 + requests]);
  world.expectSound();
});

test('an answer that is still coming when time is up is recorded and paid for', async () => {
  const settings = { 'wake.timeout': '4s', prices: { small: { input: 1, output: 1 } } };
  const { world } = await onApi([[{ ...say('It goes on and on'), stall: true }]], settings);
  const { outcome, usage, notes } = await world.wake();
  expect([outcome, usage.tokens > 2000, usage.usd, notes]).toEqual([
    'timeout',
    true,
    usage.tokens / 1e6,
    [expect.stringContaining('estimated')],
  ]);
  expect((await world.json('show', 'last')).transcript).toContain('> It goes on and on');
});

test('no request is made that could pass the cap, and the last is given only the room that is left', async () => {
  const prices = { small: { input: 1, output: 100 } };
  const { world, model } = await onApi([[bash('true'), say('Done.')]], { prices, 'budget.wake.usd': 0.005 });
  expect(await world.wake()).toMatchObject({
    outcome: 'interrupted',
    usage: { usd: 0 },
    reason: expect.stringContaining('next request'),
  });
  expect(model.wakes()).toEqual([]);
  world.set({ 'budget.wake.usd': 0.05 });
  await world.wake();
  const [first] = model.wakes()[0].map(({ body }) => body.max_tokens);
  expect([first > 300, first < 500]).toEqual([true, true]);
});

test('what the server has cached is priced as cached, so that nearly all of the cap can be used', async () => {
  // Each request costs a cent, and would cost ten without the cache.
  const usage = { prompt_tokens: 100_000, prompt_tokens_details: { cached_tokens: 100_000 }, completion_tokens: 0 };
  const turn = (request) => ({ ...bash(`echo ${request.body.messages.length}`)(request), usage });
  const prices = { small: { input: 1, output: 1, cacheRead: 0.1 } };
  const { world } = await onApi([[turn]], { prices, 'budget.wake.usd': 0.125 });
  expect(await world.wake()).toMatchObject({ outcome: 'interrupted', usage: { usd: expect.closeTo(0.12, 6) } });
});

test('a model without a price is not free, and a server that reports no usage is estimated', async () => {
  const { world } = await onApi([[{ ...say('Done.'), usage: null }]], { prices: {} });
  const { usage, notes } = await world.wake();
  expect([usage.usd, usage.tokens > 2000, notes.join()]).toEqual([
    null,
    true,
    expect.stringMatching(/no price.*estimated/),
  ]);
  expect((await world.json('status')).spend.day.charged.usd).toBe(1.5);
  expect(await world.ok('doctor')).toMatch(/warn +caps +api: small has no price/);
});

test('a passing fault is ridden out with the context, until too little of the wake is left', async () => {
  const busy = fail(429, 'x', 'Quota exceeded for requests per minute');
  const cut = { ...say('Half'), cutOff: true };
  const scripts = [
    [bash('echo KEPT'), fail(529, 'overloaded_error', 'Overloaded'), cut, busy, say('Done.')],
    [{ ...busy, headers: { 'retry-after': '90' } }],
  ];
  const { world, model } = await onApi(scripts, { 'wake.timeout': '1m' });
  expect(await world.wake()).toMatchObject({
    outcome: 'done',
    notes: [expect.stringContaining('tried again for up to 4m'), expect.stringContaining('broken off')],
  });
  expect(await world.wake()).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('per minute') });
  const [first, second] = model.wakes();
  expect([first.length, second.length, world.schedule().block.kind]).toEqual([5, 1, 'transient']);
  expect(first[4].body.messages).toEqual(first[1].body.messages);
});

test.each([
  ['an error that quotes the model', fail(500, 'x', 'error parsing tool call: grep quota login.ts'), 'parsing'],
  ['a filtered answer', { ...say(''), finish: 'content_filter' }, 'content filter'],
])('%s is a plain failure', async (_name, turn, reason) => {
  const { world } = await onApi([[turn]]);
  expect(await world.wake()).toMatchObject({ outcome: 'failed', reason: expect.stringContaining(reason) });
});

test('a request that breaks off before any text is paid for, and tried again', async () => {
  const overloaded = { ...say('Unsent'), breakOff: { type: 'overloaded_error', message: 'Overloaded' } };
  const { world } = await onApi([[overloaded, say('Done.')]], { 'engine.provider': 'anthropic' });
  await world.storeSecret('ANTHROPIC_API_KEY', 'dummy-anthropic-0123');
  const { outcome, usage } = await world.wake();
  expect([outcome, usage.tokens > 2000 + TURN.tokens]).toEqual(['done', true]);
});

test('a key in the shell is billed only once the owner names it', async () => {
  const { world, model } = await onApi([[say('Done.')]], { 'engine.provider': 'anthropic' });
  world.env.ANTHROPIC_API_KEY = 'dummy-anthropic-0123';
  const remedy = /is not billed unasked.*secret set ANTHROPIC_API_KEY/;
  expect(await world.wake()).toMatchObject({ outcome: 'needs-login', reason: expect.stringMatching(remedy) });
  expect([await world.refused('doctor'), model.wakes()]).toEqual([expect.stringMatching(remedy), []]);
  world.set({ 'engine.key': 'ANTHROPIC_API_KEY' });
  expect((await world.wake()).outcome).toBe('done');
  expect(model.wakes()[0][0].headers['x-api-key']).toBe('dummy-anthropic-0123');
  expect(await world.ok('doctor')).toMatch(/warn +secrets +ANTHROPIC_API_KEY.*only in this environment/);
});

test('a full context costs old tool results and never the briefing', async () => {
  const tooLong = fail(400, 'invalid_request_error', 'the request exceeds the available context size');
  const { world, model } = await onApi([
    [bash('yes OLD | head -n 500'), bash('echo NEW'), tooLong, say('Done.')],
    [tooLong],
  ]);
  expect(await world.wake()).toMatchObject({ outcome: 'done', notes: [expect.stringContaining('context was full')] });
  const [first, , , last] = model.wakes()[0];
  expect([last.system, last.messages.startsWith(first.messages), /OLD\nOLD/.test(last.messages)]).toEqual([
    first.system,
    true,
    false,
  ]);
  expect(await world.wake()).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('context size') });
});

test.each([
  ['claude-sonnet-5-5', { block_binding: { prefix_mismatch_behavior: 'drop_block' } }],
  ['claude-sonnet-4-6', undefined],
])('after room is made, %s is sent the thinking option %j', async (name, thinking) => {
  const tooLong = fail(400, 'invalid_request_error', 'prompt is too long');
  const script = [bash('yes OLD | head -n 500'), bash('echo NEW'), tooLong, bash('true'), say('Done.')];
  const { world, model } = await onApi([script], { 'engine.provider': 'anthropic', 'engine.model': name });
  await world.storeSecret('ANTHROPIC_API_KEY', 'dummy-anthropic-0123');
  expect((await world.wake()).outcome).toBe('done');
  expect(model.wakes()[0].map(({ body }) => body.thinking)).toEqual([...Array(3).fill(undefined), thinking, thinking]);
});

test('the stable briefing and the conversation are marked for the cache', async () => {
  const { world, model } = await onApi([[bash('true'), say('Done.')], [say('Done.')], [say('Done.')], [say('Done.')]]);
  await world.storeSecret('ANTHROPIC_API_KEY', 'dummy-anthropic-0123');
  await world.storeSecret('OPENAI_API_KEY', 'dummy-openai-0123');
  for (const provider of ['anthropic', 'openai', 'openai', 'compatible']) {
    world.set({ 'engine.provider': provider });
    expect((await world.wake()).outcome).toBe('done');
  }
  const [[, { body }], [one], [two], [local]] = model.wakes();
  const marks = [body.system[0], ...body.messages.map(({ content }) => content.at(-1))].map((part) =>
    Boolean(part.cache_control),
  );
  expect(marks).toEqual([true, false, false, true]);
  expect([one.body.prompt_cache_key, one.body.store]).toEqual([two.body.prompt_cache_key, false]);
  expect(one.body.prompt_cache_key).toMatch(/^\w{32}$/);
  expect([one.headers.authorization, local.headers.authorization]).toEqual(['Bearer dummy-openai-0123', undefined]);
});

test('a missing key, no credit and a server that is down each say what to do', async () => {
  const broke = fail(400, 'invalid_request_error', 'Your credit balance is too low');
  const { world, model } = await onApi([[broke]], { 'engine.provider': 'anthropic' });
  expect(await world.wake()).toMatchObject({
    outcome: 'needs-login',
    reason: expect.stringContaining('secret set ANTHROPIC_API_KEY'),
  });
  expect(await world.storeSecret('ANTHROPIC_API_KEY', 'dummy-anthropic-0123')).toContain(
    'for the engine that names it',
  );
  expect(await world.wake()).toMatchObject({ outcome: 'needs-login', reason: expect.stringContaining('Add credit') });
  world.set({ 'engine.provider': 'compatible' });
  expect((await world.run(['doctor'])).text).toContain('status 404. Is the URL right?');
  model.close();
  expect(await world.refused('doctor')).toMatch(/FAIL +engine .*cannot be reached \(ECONNREFUSED\)/);
});

test('no command loads the SDKs of the api and acp engines, or the list of prices', async () => {
  const world = await agent();
  const spy = world.place(
    'spy.cjs',
    `const fs = require('node:fs'); require('node:module').registerHooks({ load(url, context, next) { fs.appendFileSync('${world.out}/loaded', url + '\\n'); return next(url, context); } });`,
  );
  world.set({
    'engines.cheap': { kind: 'api' },
    'engines.other': { kind: 'acp', command: ['sh'] },
    'engine.fallback': ['cheap', 'other'],
  });
  for (const command of ['status', 'wake']) await world.run([command], { env: { NODE_OPTIONS: `--require ${spy}` } });
  expect([world.launches(), world.left('loaded')]).toEqual([1, expect.stringContaining('node:child_process')]);
  expect(world.left('loaded')).not.toMatch(/node_modules\/(ai|@ai-sdk|@agentclientprotocol|@pydantic)\//);
  expect(readFileSync(join(packageRoot, 'dist/main.mjs'), 'utf8')).not.toContain('streamText');
});

test("a message with Unicode's line separators, as pasted from a PDF, reaches the model whole", async () => {
  const { world, model } = await onApi([[say('Read.')]]);
  await world.ok('send', 'first\u2028second\u2029third');
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  expect(model.wakes()[0][0].messages).toMatch(/first.{1,6}second.{1,6}third/s);
});
