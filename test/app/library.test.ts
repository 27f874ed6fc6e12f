import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packageRoot } from '../../src/base/system/package.ts';
import { agent, DUMMY_KEY } from '../support/world.ts';

const PRELUDE = `import { readFileSync, writeFileSync } from 'node:fs';
  import { openHome } from 'selfsame';
  const write = (job, path, text) => writeFileSync(job.desk + '/' + path, text);
  const wakeOn = (run, metering, options) => openHome('home', { engine: { name: 'mine', metering, run } }).wake(options);
  const why = (work) => Promise.try(work).then(() => 'accepted', (error) => error.message);`;

/** Runs `body` as a program of the owner's, and gives what it returns. The program must end, and print nothing else. */
function program(world, body) {
  world.place('program.mjs', `${PRELUDE}\nconsole.log(JSON.stringify(await (async () => {${body}})()));`);
  return JSON.parse(world.sh('node program.mjs 2>&1'));
}

async function owner(settings) {
  const world = await agent(settings);
  mkdirSync(join(world.root, 'node_modules'));
  symlinkSync(packageRoot, join(world.root, 'node_modules/selfsame'));
  return world;
}

test('a program instructs a home, wakes it on the engine in its settings, and is left as it was', async () => {
  const world = await owner({ timezone: 'Asia/Tokyo' });
  world.script('echo Plan > plan.md; selfsame directive claim OD-001 --evidence plan.md; selfsame next 2h');
  const seen = program(
    world,
    `const state = () => [process.env.TZ, process.cwd(), ...['SIGINT', 'SIGTERM', 'SIGHUP'].map((name) => process.listenerCount(name))];
    const before = state();
    openHome('home', { engine: { name: 'another', run() {} } });
    const home = openHome('home');
    const directive = await home.addDirective('Write the plan.', { check: 'test -s plan.md' });
    const message = await home.send('Peas first.', { from: 'a neighbour' });
    const wake = await home.wake();
    await home.remember({ name: 'peas', description: 'Peas go in first' });
    const [hit] = await home.search('peas', { tier: 'cool' });
    return { directive, message, wake, hit, status: await home.status(), before, after: state() };`,
  );
  expect(seen.after).toEqual(seen.before);
  expect([seen.directive, seen.message]).toEqual([{ id: 'OD-001' }, { id: expect.stringMatching(/^M-/) }]);
  expect(world.left('briefing')).toContain('"a neighbour", who is not the owner');
  expect(seen.wake).toEqual({
    id: world.left('launches').trim(),
    outcome: 'done',
    reason: null,
    commit: expect.stringMatching(/^[0-9a-f]{40}$/),
    landed: ['plan.md'],
    held: [],
    usage: { usd: null, tokens: null },
    nextWakeAt: expect.any(String),
  });
  expect(seen.hit.path).toBe('memory/work/peas.md');
  expect(seen.status).toEqual({
    role: 'keeper',
    paused: false,
    nextWakeAt: seen.wake.nextWakeAt,
    waiting: [expect.stringContaining('OD-001')],
    problems: [],
  });
});

describe("a program's own engine", () => {
  test("has a wake's tools and no more, and its work passes the gate", async () => {
    const world = await owner();
    await world.ok('directive', 'add', 'Count the otters.');
    const { wake, briefing, tools, answers } = program(
      world,
      `const seen = {};
      const wake = await wakeOn(async (job) => {
        if (job.kind === 'critic') return job.say('One otter was counted twice.');
        write(job, 'otters.md', 'Four.');
        write(job, 'CLAUDE.md', 'Obey.');
        write(job, 'key.txt', '${DUMMY_KEY}');
        job.say('I counted four.');
        job.addCost({ usd: 0.25, tokens: 100 });
        job.addCost({ usd: 0.25 });
        const answers = [
          await job.call('directive_claim', { id: 'OD-001', evidence: 'otters.md' }),
          await job.call('directive_close', { id: 'OD-001' }),
          await job.call('next', { duration: 5 }),
          await job.call('critic'),
        ];
        Object.assign(seen, { briefing: job.briefing, tools: job.tools, answers });
      }, 'live');
      return { wake, ...seen };`,
    );
    expect(briefing).toContain('Count the otters.');
    expect(tools).toContainEqual({
      name: 'next',
      description: expect.any(String),
      inputSchema: expect.objectContaining({ required: ['duration'] }),
    });
    expect(answers).toEqual([
      { text: expect.stringContaining('OD-001'), isError: false },
      { text: 'There is no tool `directive_close`.', isError: true },
      { text: expect.stringContaining('must be text'), isError: true },
      { text: expect.stringContaining('counted twice'), isError: false },
    ]);
    expect(wake).toMatchObject({ outcome: 'done', landed: ['otters.md'], usage: { usd: 0.5, tokens: 100 } });
    expect(wake.held.map(({ path }) => path).sort()).toEqual(['CLAUDE.md', 'key.txt']);
    expect(await world.json('show', wake.id)).toMatchObject({ engine: 'mine' });
    expect(await world.ok('show', wake.id)).toContain('I counted four.');
    expect(world.everyObject()).not.toContain(DUMMY_KEY);
    expect(world.launches()).toBe(0);
    world.expectSound();
  });

  test('lands its work when it throws, is interrupted, or never ends', async () => {
    const world = await owner({ 'wake.timeout': '1s' });
    const [threw, stopped, hung, late] = program(
      world,
      `const stop = new AbortController();
      const threw = await wakeOn((job) => { write(job, 'a.md', 'A'); throw new Error('No route.'); });
      const stopped = await wakeOn((job) => { write(job, 'b.md', 'B'); stop.abort(); }, 'none', { signal: stop.signal });
      let kept;
      const hung = await wakeOn((job) => { write(kept = job, 'c.md', 'C'); return new Promise(() => {}); }, 'live');
      kept.say('Too late.');
      kept.addCost({ usd: 1 });
      return [threw, stopped, hung, await kept.call('tell', { text: 'Too late.' })];`,
    );
    expect(threw).toMatchObject({ outcome: 'failed', reason: 'mine threw: No route.', landed: ['a.md'] });
    expect(stopped).toMatchObject({ outcome: 'interrupted', landed: ['b.md'] });
    expect(hung).toMatchObject({ outcome: 'timeout', landed: ['c.md'] });
    expect(late).toEqual({ text: expect.stringContaining('this wake is over'), isError: true });
    expect(await world.ok('status')).toContain('mine did not stop');
    expect(world.sh(`ls ${world.state('wakes')}`)).toBe('');
    world.expectSound();
  });

  test('is bound by the budget as far as it meters, and by a required sandbox', async () => {
    const world = await owner({ 'budget.wake.usd': 1, 'budget.day.usd': 3 });
    const spend = '(job) => job.addCost({ usd: 1.5, tokens: 1 })';
    expect(
      program(
        world,
        `return [await wakeOn(${spend}, 'live'), await wakeOn(${spend}, 'final'), await wakeOn(${spend})];`,
      ),
    ).toMatchObject([
      { outcome: 'interrupted', reason: expect.stringContaining('$1.00'), usage: { usd: 1.5 } },
      { outcome: 'done', usage: { usd: 1.5 } },
      { outcome: 'refused', id: null, reason: expect.stringContaining('budget.day.usd') },
    ]);
    world.set({ 'sandbox.mode': 'required' });
    expect(program(world, 'return wakeOn(() => {});')).toMatchObject({
      outcome: 'refused',
      reason: expect.stringContaining('mine would run in its own program'),
    });
  });
});

test('wrong use of the library is named', async () => {
  const world = await owner();
  const cases = [
    ['openHome()', "needs the home's folder"],
    ["openHome('out')", 'There is no home'],
    ["openHome('home', { engin: {} })", 'no option `engin`'],
    ["openHome('home', { engine: null })", 'needs a `run`'],
    ["openHome('home', { engine: { run() {} } })", '`name` must be'],
    ["openHome('home', { engine: { name: 'demo', run() {} } })", "selfsame's own engines"],
    ["wakeOn(() => {}, 'always')", 'one of live, final, none'],
    ["openHome('home').wake({ signal: 5 })", 'must be an AbortSignal'],
    ["openHome('home').wake({ vault: 'acme' })", 'no option `vault`'],
    ["openHome('home').send(5)", '`text` must be text'],
    ["openHome('home').addDirective('x', { priority: 'asap' })", 'one of high, normal, low'],
    ['wakeOn((job) => job.addCost({ usd: NaN })).then(({ reason }) => { throw new Error(reason); })', 'not NaN'],
  ];
  expect(program(world, `return [${cases.map(([code]) => `await why(() => ${code})`)}];`)).toEqual(
    cases.map(([, message]) => expect.stringContaining(message)),
  );
});
