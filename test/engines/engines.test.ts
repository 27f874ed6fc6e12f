import { readdirSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseReset } from '../../src/engines/shared/reset-time.ts';
import { AS_CLAUDE, apiError, costing, prints, result, turn } from '../support/claude-output.ts';
import { onClock } from '../support/clock.ts';
import { agent, isRunning, until } from '../support/world.ts';

const STUBBORN = `sh -c 'trap "" INT TERM HUP; echo $$ >> "$0/pids"; while :; do sleep 1; done' "$OUT" &`;
/** Starts a child in a session of its own, with Node, since not every system has `setsid`. */
const DETACHED = `node -e 'const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" }); c.unref(); console.log(c.pid)' >> "$OUT/pids"`;

async function pids(world, count) {
  await until(() => world.left('pids')?.trim().split('\n').length === count);
  return world.left('pids').trim().split('\n');
}

describe('processes', () => {
  test('none outlives a wake that ends, or one that times out', async () => {
    const world = await agent({ 'wake.timeout': '3s' });
    expect(await world.wake(`${STUBBORN}\n${DETACHED}`)).toMatchObject({ outcome: 'done' });
    const hung = await world.wake(
      `${STUBBORN}\n${DETACHED}\necho x > saved.md; trap "" INT TERM; while :; do sleep 1; done`,
    );
    expect(hung).toMatchObject({ outcome: 'timeout', reason: 'It ran past 3s.', landed: ['saved.md'] });
    expect((await pids(world, 4)).filter(isRunning)).toEqual([]);
  });

  test("when the runtime is killed, the engine's group dies and the successor clears the rest before it launches", async () => {
    const world = await agent();
    world.script(`${DETACHED}\n${STUBBORN}\npause forever`);
    const victim = world.start(['wake']);
    const [detached, stubborn] = await pids(world, 2);
    victim.kill('SIGKILL');
    await until(() => !isRunning(stubborn));
    expect(isRunning(detached)).toBe(true);
    world.script('pause second');
    const successor = world.run(['wake']);
    await world.paused('second');
    expect(isRunning(detached)).toBe(false);
    world.release('second');
    await successor;
  });

  test('an engine that exits 0 when it is stopped has not finished', async () => {
    const world = await agent({ 'wake.timeout': '1s' });
    expect(await world.wake('trap "exit 0" INT; while :; do sleep 0.1; done')).toMatchObject({ outcome: 'timeout' });
  });

  test('Ctrl-C lands the work so far', async () => {
    const world = await agent();
    world.script('echo working on it; echo x > a.md; pause forever');
    const running = world.start(['wake']);
    await world.paused('forever');
    await until(() => running.output().includes('working on it'), 'live progress');
    running.kill('SIGINT');
    expect(await running.done).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/interrupted[\s\S]*landed: a\.md/),
    });
  });

  test.each([
    ['lines', {}, 'yes "a line of noise" & yes error >&2'],
    ['one endless line', {}, 'cat /dev/zero'],
    ['random bytes', AS_CLAUDE, 'cat /dev/urandom'],
    ['events', AS_CLAUDE, `yes '${JSON.stringify(turn('m', {}, [{ type: 'text', text: 'noise '.repeat(100) }]))}'`],
  ])('a flood of %s is stopped on time, within a small heap and a bounded log', async (_name, settings, script) => {
    const world = await agent({ ...settings, 'wake.timeout': '3s' });
    world.env.NODE_OPTIONS = '--max-old-space-size=80';
    expect(await world.wake(script)).toMatchObject({ outcome: 'timeout' });
    const logs = readdirSync(world.state('logs')).map((name) => statSync(world.state('logs', name)).size);
    expect(logs.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(2 * 2 ** 20);
    expect(world.everyObject().length).toBeLessThan(100_000);
  });

  test('a program that is missing is refused before anything is spent', async () => {
    const world = await agent({ 'engine.command': ['no-such-program'] });
    expect(await world.wake()).toMatchObject({
      id: null,
      outcome: 'refused',
      reason: expect.stringContaining('not found on PATH'),
    });
    expect(await world.json('log')).toEqual([]);
  });

  test('an engine need not read its briefing', async () => {
    const world = await agent({ 'engine.command': ['sh', '-c', 'exec <&-'], 'limits.kernel': '1MB' });
    world.write('MEMORY.md', 'line\n'.repeat(100_000));
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
  });
});

describe("Claude Code's output", () => {
  test('a result followed by a hang keeps its cost and work, and runs once', async () => {
    const world = await agent(AS_CLAUDE);
    const wake = await world.wake(`echo $$ > "$OUT/pids"; echo x > a.md\n${prints(costing(0.42))}\nsleep 600`);
    expect(wake).toMatchObject({ outcome: 'done', usage: { usd: 0.42 }, landed: ['a.md'] });
    expect([world.launches(), (await pids(world, 1)).filter(isRunning)]).toEqual([1, []]);
  });

  test('events of the wrong shape are passed over', async () => {
    const world = await agent(AS_CLAUDE);
    const odd = [
      { type: 'assistant', message: 7 },
      { type: 'assistant', message: { content: [null], usage: { input_tokens: -5 } } },
      { type: 'stream_event' },
    ];
    expect(await world.wake(`echo '{broken'\n${prints(...odd, null, costing(0.1))}`)).toMatchObject({
      outcome: 'done',
      usage: { tokens: 1000 },
    });
    expect(await world.wake('echo "no JSON at all"')).toMatchObject({
      outcome: 'failed',
      usage: { usd: null, tokens: null },
    });
  });

  test('a usage limit holds every launch until it resets, and keeps the inbox', async () => {
    const world = await agent(AS_CLAUDE);
    const clock = onClock(world, '2027-01-04T09:00Z');
    await clock.call('send', { text: 'Kept' });
    world.script(
      `${prints(...apiError('rate_limit', "You've hit your limit · resets 5pm (Europe/Vilnius)", 429))}\nexit 1`,
    );
    expect((await clock.wake()).outcome).toBe('limited');

    const restarted = onClock(world, '2027-01-04T14:59Z');
    await restarted.call('send', { text: 'Even news waits' });
    expect([restarted.gap(), (await restarted.wake()).outcome, world.launches()]).toEqual([1, 'limited', 1]);
    world.script(prints(costing(0.1)));
    expect((await restarted.wakeWhenDue()).outcome).toBe('done');
    expect(world.left('briefing')).toContain('Kept');
  });

  test('reset times are read in their own zone', () => {
    const reset = (text) => new Date(parseReset(text, Date.parse('2026-12-30T16:00Z'), 'Asia/Tokyo')).toISOString();
    expect(reset('resets 6:07am (UTC)')).toBe('2026-12-31T06:07:00.000Z');
    expect(reset('resets Jan 3, 12pm (America/New_York)')).toBe('2027-01-03T17:00:00.000Z');
    expect(reset('resets 12am')).toBe('2026-12-31T15:00:00.000Z');
  });

  test('talk of a limit in a tool result or a reply is not a limit', async () => {
    const world = await agent({ ...AS_CLAUDE, 'wake.timeout': '1s' });
    const text = "You've hit your 5-hour limit · resets 5pm (UTC). Please run /login";
    const toolResult = { type: 'user', message: { content: [{ type: 'tool_result', content: text }] } };
    expect(await world.wake(`${prints(toolResult)}\nsleep 600`)).toMatchObject({ outcome: 'timeout' });
    expect(await world.wake(prints(result({ result: text })))).toMatchObject({ outcome: 'done' });
  });

  test('a passing 429 backs off, and never ends the chain', async () => {
    const world = await agent(AS_CLAUDE);
    const clock = onClock(world, '2027-01-04T12:00Z');
    world.script(`selfsame next sleep\n${prints(...apiError('rate_limit', 'API Error: Request rejected (429)', 429))}`);
    const gaps = [];
    for (let tries = 0; tries < 7; tries++) {
      expect((await (tries === 0 ? clock.wake() : clock.wakeWhenDue())).outcome).toBe('failed');
      gaps.push(clock.gap());
    }
    expect(gaps).toEqual([10, 20, 40, 80, 160, 240, 240]);
    world.script(`selfsame next 15m\n${prints(costing(0.1))}`);
    await clock.wakeWhenDue();
    expect([clock.gap(), world.schedule().block]).toEqual([15, null]);
  });

  test.each([
    ['authentication_failed', 'Not logged in · Please run /login', '/login'],
    ['unknown', 'Your refresh token was already used', '/login'],
    ['billing_error', 'Credit balance is too low', 'Add credit'],
  ])('%s (%s) needs the owner, who is told the remedy', async (code, text, remedy) => {
    const world = await agent(AS_CLAUDE);
    expect(await world.wake(prints(...apiError(code, text)))).toMatchObject({ outcome: 'needs-login' });
    expect(await world.json('outbox')).toMatchObject([{ kind: 'alert', text: expect.stringContaining(remedy) }]);
  });

  test('a denied tool and a dead MCP server are in the record, though the run succeeds', async () => {
    const world = await agent(AS_CLAUDE);
    const init = { type: 'system', subtype: 'init', mcp_servers: [{ name: 'selfsame', status: 'failed' }] };
    const { notes } = await world.wake(prints(init, result({ permission_denials: [{ tool_name: 'Write' }] })));
    expect(notes).toEqual(['The MCP server selfsame did not start.', 'Claude Code denied the tool Write.']);
  });
});
