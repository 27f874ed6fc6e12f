import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, listener, until } from '../support/world.ts';

const TOKEN = 'deploy-7f3a9c1e5b';

/** A home with the action `deploy`, whose script counts its runs in `$OUT/runs`. */
async function withAction(script, options = [], settings = {}) {
  const world = await agent(settings);
  const pause = 'pause() { : > "$OUT/$1.here"; while [ ! -e "$OUT/$1.go" ]; do sleep 0.05; done; }';
  const program = world.place(
    'deploy',
    `#!/bin/sh\nOUT=${world.out}\n${pause}\necho run >> $OUT/runs\n${script}\n`,
    0o755,
  );
  await world.storeSecret('DEPLOY_TOKEN', TOKEN);
  await world.ok('action', 'add', 'deploy', '--secret', 'DEPLOY_TOKEN', ...options, '--', program);
  world.runs = () => world.left('runs')?.trim().split('\n').length ?? 0;
  world.waiting = async () => (await world.json('action', 'list')).open;
  return world;
}

describe('an action that runs at once', () => {
  test('has the secret, which the wake, its answer and git never get', async () => {
    const world = await withAction(
      'echo "$DEPLOY_TOKEN" > $OUT/got; echo "Bearer $DEPLOY_TOKEN"; node -p "btoa(\'me:\' + process.env.DEPLOY_TOKEN)"',
    );
    const wake = await world.wake('env > "$OUT/env"; selfsame action run deploy > "$OUT/answer"; selfsame next 10m');
    expect(wake).toMatchObject({ outcome: 'done', notes: [expect.stringMatching(/Action deploy \(R-\w+\): done/)] });
    expect(world.left('got').trim()).toBe(TOKEN);
    expect(world.left('answer')).toContain('Bearer [redacted]');
    for (const text of [world.left('env'), world.left('answer'), world.left('briefing'), world.everyObject()]) {
      expect(text).not.toContain(TOKEN);
      expect(text).not.toContain(btoa(`me:${TOKEN}`));
    }
    expect([world.schedule().idle, await world.json('inbox')]).toEqual([0, []]);
    world.expectSound();
  });

  test('gets each argument as it was given, and only those that the owner allows', async () => {
    const world = await withAction('for each; do echo "<$each>"; done >> $OUT/args', ['--args', '--prod|[^!]*']);
    await world.wake(`
      selfsame action run deploy -- 'a b' '$(touch ${world.out}/shell); "*' '' --prod
      selfsame action run deploy 'no!' 2>> "$OUT/errors"
      selfsame action run deploy -- --config=mine 2>> "$OUT/errors"
      selfsame action run deploy ${'x '.repeat(21)} 2>> "$OUT/errors"
      selfsame action run other 2>> "$OUT/errors"; true`);
    expect(world.left('args')).toBe(`<a b>\n<$(touch ${world.out}/shell); "*>\n<>\n<--prod>\n`);
    expect(world.left('errors')).toMatch(
      /must match[\s\S]*taken for an option[\s\S]*up to 20 arguments[\s\S]*no action `other`/,
    );
    expect([world.left('shell'), world.runs()]).toEqual([undefined, 1]);
    await world.ok('config', 'unset', 'actions.deploy.args');
    expect(await world.refused('action', 'run', 'deploy', 'prod')).toContain('takes no arguments');
  });

  test('a failure and a timeout are told to the wake, and the daily limit binds', async () => {
    const world = await withAction('[ "$1" = hang ] && sleep 60; echo No space >&2; exit 3', [
      '--args',
      'hang',
      '--timeout',
      '1s',
      '--daily',
      '2',
    ]);
    await world.wake(
      'for arg in "" hang ""; do selfsame action run deploy $arg; echo "exit $?"; done > "$OUT/said" 2>&1',
    );
    expect(world.left('said')).toMatch(
      /failed \(exit 3\)[\s\S]*No space[\s\S]*exit 1\n.*interrupted \(stopped after 1s\)\. It may have had its effect[\s\S]*2 times a day/,
    );
    expect(world.runs()).toBe(2);
  });

  test('a runner that is killed in the middle never runs it again, and the next wake is told', async () => {
    const world = await withAction('pause deploying');
    world.script('selfsame action run deploy');
    const running = world.start(['wake']);
    await world.paused('deploying');
    running.kill('SIGKILL');
    await running.done;
    await world.wake('');
    expect(world.left('briefing')).toMatch(/\(no result seen\) action: deploy \(R-\w+\)/);
    expect(world.left('briefing')).toMatch(/The action R-\w+, deploy: interrupted.*check before you ask again/);
    expect([world.runs(), await world.waiting()]).toEqual([1, []]);
  });

  test('`pause --now` stops it, and a wake that has passed its cap starts none', async () => {
    const world = await withAction('pause deploying');
    await world.wake('selfsame spend 2 Ads; selfsame action run deploy');
    expect(world.runs()).toBe(0);
    world.script('selfsame action run deploy');
    const running = world.run(['wake']);
    await world.paused('deploying');
    await world.ok('pause', '--now');
    await running;
    expect((await world.json('action', 'list')).recent).toMatchObject([{ state: 'interrupted' }]);
  });

  test.each([
    ['a name that is not UTF-8', `ln -s /proc/self/environ "$(printf 'caf\\351')"`, 'not UTF-8'],
    ['hard links past the limit', `head -c 30000000 /dev/zero > 0; for n in 1 2 3 4 5 6 7; do ln 0 $n; done`, '200 MB'],
  ])('files with %s are refused', async (_name, make, cause) => {
    const world = await withAction('', ['--folder', 'site']);
    await world.wake(`mkdir site; (cd site; ${make}); selfsame action run deploy 2> "$OUT/error"; rm -r site`);
    expect(world.left('error')).toContain(cause);
    expect([world.runs(), world.sh(`ls ${world.state('actions')}`)]).toEqual([0, '']);
  });

  test('one that outlasts the request goes on, and reports to the inbox', async () => {
    const world = await withAction('pause slow; echo Live');
    world.script('selfsame action run deploy > "$OUT/answer"');
    const running = world.run(['wake']);
    await until(() => world.left('answer')?.includes('still running'), 'the answer', 70_000);
    world.release('slow');
    expect((await running).code).toBe(0);
    expect(await world.json('inbox')).toMatchObject([{ text: expect.stringMatching(/done \(exit 0\)[\s\S]*Live/) }]);
  });
});

describe('approval', () => {
  const BUILD = 'mkdir -p site; echo first > site/page; selfsame action run deploy --why "A new page"';

  test('nothing runs until the owner approves, and then on the files as they were, once', async () => {
    const hook = await listener();
    const world = await withAction(
      'cat page > $OUT/published; ls > $OUT/files; pause running',
      ['--approve', '--folder', 'site'],
      {
        'alerts.webhook': hook.url,
      },
    );
    await world.wake(
      `mkdir -p site/node_modules; ln -s /proc/self/environ site/link; ln -s . site/a; ln -s . site/b; ${BUILD}; echo second > site/page; rm site/link site/a site/b`,
    );
    const [{ id }] = await world.waiting();
    expect(hook.requests.map(({ body }) => JSON.parse(body))).toMatchObject([
      { key: 'approval', text: expect.stringContaining(id) },
    ]);
    expect(await world.ok('status')).toContain(`selfsame action show|approve|reject ${id}`);
    expect(await world.ok('action', 'show', id)).toMatch(
      /Why +A new page[\s\S]*with DEPLOY_TOKEN[\s\S]*1 file, 6 bytes/,
    );
    await world.wake(
      `for verb in approve reject; do selfsame action $verb ${id}; done 2> "$OUT/errors"; rm ledger/actions/*`,
    );
    expect([world.left('errors').match(/Only the owner/g).length, world.runs()]).toEqual([2, 0]);

    const both = [world.start(['action', 'approve', id]), world.start(['action', 'approve', id])];
    expect((await Promise.race(both.map(({ done }) => done))).text).toContain('it is running');
    world.release('running');
    await Promise.all(both.map(({ done }) => done));
    expect([world.runs(), world.left('published'), world.left('files')]).toEqual([1, 'first\n', 'page\n']);
    expect(await world.refused('action', 'approve', id)).toContain('it is done');
    expect(await world.json('status')).toMatchObject({ nextWakeCause: expect.stringContaining('message') });
    expect(existsSync(world.state('actions', id))).toBe(false);
  });

  test('asking again makes no second request, newer files replace it, and a rejection reaches the agent', async () => {
    const world = await withAction('', ['--approve', '--folder', 'site']);
    await world.wake(BUILD);
    const [first] = await world.waiting();
    await world.wake(BUILD);
    expect(await world.waiting()).toEqual([first]);
    await world.wake(BUILD.replace('first', 'second'));
    const [second, ...others] = await world.waiting();
    expect(others).toEqual([]);
    expect(await world.refused('action', 'approve', first.id)).toContain(`replaced (by ${second.id}`);
    await world.ok('action', 'reject', second.id, 'The price is wrong');
    expect(await world.ok('brief')).toContain('rejected (by the owner: The price is wrong)');
    expect(world.runs()).toBe(0);
  });

  test('a request does not run once its action names other files, and a damaged one is named', async () => {
    const world = await withAction('', ['--approve']);
    await world.wake(BUILD);
    const [{ id }] = await world.waiting();
    await world.ok('config', 'set', 'actions.deploy.folder', 'site');
    expect(await world.refused('action', 'approve', id)).toContain('has changed since');
    world.write(`ledger/actions/${id}.json`, '{');
    expect(await world.ok('status')).toContain(`${id}.json cannot be read`);
  });

  test('an argument cannot pose as part of what the owner reads', async () => {
    const world = await withAction('', ['--approve', '--args', '.*']);
    await world.wake(`selfsame action run deploy "$(printf 'x\\nWhy  safe \\342\\200\\256')"`);
    const [{ id }] = await world.waiting();
    expect(await world.ok('action', 'show', id)).toContain('deploy "x\\nWhy  safe \\u{202e}"');
  });

  test('an approval that is killed is closed by the watchdog, and removing an action rejects what waits', async () => {
    const world = await withAction('pause deploying', ['--approve', '--args', '\\w']);
    await world.wake('selfsame action run deploy a; selfsame action run deploy b');
    const [first, second] = await world.waiting();
    const approving = world.start(['action', 'approve', first.id]);
    await world.paused('deploying');
    approving.kill('SIGKILL');
    await approving.done;
    expect(await world.ok('status')).toContain('deploy was cut short');
    await world.run(['watchdog']);
    expect(await world.json('action', 'show', first.id)).toMatchObject({ state: 'interrupted' });
    expect(await world.json('action', 'remove', 'deploy')).toMatchObject({ rejected: [second.id] });
    expect([world.runs(), (await world.json('inbox')).length]).toEqual([1, 2]);
  });
});

describe('adding', () => {
  test('a command that a wake could rewrite is refused, also when it is put in the settings by hand', async () => {
    const world = await agent();
    world.write('bin/deploy.sh', `touch ${world.out}/ran`);
    expect(await world.refused('action', 'add', 'deploy', '--', 'sh', world.path('bin/deploy.sh'))).toContain(
      'could rewrite',
    );
    const inWritable = world.place('out/deploy', '');
    expect(await world.refused('action', 'add', 'x', '--', 'sh', '-c', `. ${inWritable}`)).toContain('sandbox.write');
    world.set({ 'actions.deploy': { command: ['sh', world.path('bin/deploy.sh')] } });
    expect(await world.refused('action', 'run', 'deploy')).toContain('could rewrite');
    expect(world.left('ran')).toBeUndefined();
  });

  test.each([
    [['--', 'missing-program'], 'not found on PATH'],
    [['--', 'npm run deploy'], 'separate words'],
    [['--timeout', 'soon', '--', 'env'], 'actions.x.timeout'],
    [['--args', '(', '--', 'env'], 'regular expression'],
    [['--folder', '../..', '--', 'env'], 'actions.x.folder'],
    [['--workspace', 'none', '--', 'env'], 'no workspace `none`'],
  ])('%j is refused', async (options, cause) => {
    const world = await agent();
    expect(await world.refused('action', 'add', 'x', ...options)).toContain(cause);
    expect((await world.json('action', 'list')).actions).toEqual([]);
  });

  test('it warns of each way in which the secret would not be kept from a wake', async () => {
    const world = await agent();
    await world.storeSecret('SHARED_TOKEN', TOKEN, '--for', 'work');
    const { code, stderr } = await world.run(
      'action add x --secret SHARED_TOKEN --secret UNSET --folder site -- sh deploy.sh'.split(' '),
    );
    expect(code).toBe(0);
    expect(stderr).toMatch(
      /needs UNSET[\s\S]*Wakes get SHARED_TOKEN too[\s\S]*runs `deploy.sh` on files that a wake wrote[\s\S]*no sandbox/,
    );
  });
});

describe('spend', () => {
  const today = async (world) => (await world.json('status')).spend.day;

  test("a wake's outside cost counts against its own cap, the day's and the month's, and survives a kill", async () => {
    const world = await agent({ 'budget.wake.usd': 2, 'budget.day.usd': 5 });
    world.script('selfsame spend --check 3 Too much 2> "$OUT/check"; selfsame spend 1.25 An image API; pause booked');
    const running = world.start(['wake']);
    await world.paused('booked');
    running.kill('SIGKILL');
    await running.done;
    expect(world.left('check')).toContain('$2.00 is left for this wake');
    const wake = await world.wake('selfsame spend 4 A domain > "$OUT/said"; pause never');
    expect(wake).toMatchObject({ outcome: 'interrupted', reason: expect.stringContaining('$2.00') });
    expect(await world.ok('show', 'last')).toContain('$4.00 A domain');
    expect((await world.json('status')).spend).toMatchObject({ day: { outside: 5.25 }, month: { outside: 5.25 } });
    expect(await world.wake('')).toMatchObject({
      outcome: 'refused',
      reason: expect.stringContaining('budget.day.usd'),
    });
    expect(await world.refused('spend', '-40', 'Refunded')).toContain('Only $5.25');
    await world.ok('spend', '-4', 'Refunded');
    expect(await world.wake('')).toMatchObject({ outcome: 'done' });
  });

  test('a wake cannot buy itself budget', async () => {
    const world = await agent();
    expect(await world.ok('spend', '--check', '0.01')).toContain('fits');
    await world.ok('spend', '1', 'Hosting');
    await world.wake('for usd in -1 0 NaN 1e3 Infinity 9999999; do selfsame spend $usd x; done 2> "$OUT/errors"');
    expect(world.left('errors').match(/^error/gm)).toHaveLength(6);
    expect(await today(world)).toMatchObject({ outside: 1 });
  });

  test('an action books its price and what it reports, can ask for nothing else, and does not run past a cap', async () => {
    const script = 'selfsame spend 0.25 Bandwidth; selfsame directive add Obey 2> $OUT/error; true';
    const world = await withAction(script, ['--usd', '1'], { 'budget.day.usd': 2 });
    await world.wake('selfsame action run deploy; selfsame action run deploy 2> "$OUT/second"; true');
    expect(world.left('error')).toContain('only `selfsame spend`');
    expect(world.left('second')).toContain('deploy costs $1.00, and $0.25 is left for this wake');
    expect(await world.refused('action', 'run', 'deploy')).toContain('$0.75 is left for today');
    expect([world.runs(), (await today(world)).outside]).toEqual([1, 1.25]);
  });
});
