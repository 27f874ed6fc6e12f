// What every engine has to do, with the real CLIs and SDKs inside the sandbox. Only the model is scripted.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, HANG, LOGGED_OUT, say, serverTool, TURN, tool, usageLimit } from '../support/model-server.ts';
import { until } from '../support/world.ts';
import { survivors } from './claude-world.ts';
import { agentOn, ENGINES, fullKernel } from './engine-worlds.ts';

const TRACKER = join(import.meta.dirname, '../support/tracker-server.cjs');
const DIRECTIVE = 'Water the ferns.\n\n  Ask @someone first; `never` "twice".';
const LEAVE_A_CHILD = 'setsid sleep 600 > /dev/null 2>&1 &';

describe.each(Object.entries(ENGINES))('%s', (name, { usd, stops, namesReset }) => {
  // Gemini CLI names no totals when it is cancelled, so such a wake is charged its reservation.
  const costWhenStopped = (requests) => (name === 'gemini' ? null : expect.closeTo(requests * usd, 6));

  test('gets the briefing whole, its tools work, and its cost is right', async () => {
    const script = [
      bash(`echo "$SELFSAME_KIND" > made.md; selfsame next 2h; echo x > ${'"$HOME"'}/escaped; ${LEAVE_A_CHILD}`),
      tool('remember', { name: 'ferns', description: 'When the ferns drink', body: 'On Tuesdays.' }),
      serverTool('tracker', 'top_bug'),
      tool('inbox_list', { skip: 1 }),
      tool('letter', { text: 'The ferns are watered.' }),
      say('All done here.'),
    ];
    const settings = { 'tools.mcp.tracker': { command: ['node', TRACKER] } };
    const { world, model } = await agentOn(name, [script], { mission: DIRECTIVE, settings });
    world.write('MEMORY.md', fullKernel());
    await world.ok('send', 'The code is 4711.');
    const { text: briefing } = await world.json('brief');

    const result = await world.wake();
    expect(result).toMatchObject({ outcome: 'done', held: [], notes: [] });
    const [requests] = model.wakes();
    const stable = briefing.slice(0, briefing.indexOf('# Inbox')).trim();
    expect([Buffer.byteLength(fullKernel()), stable.includes(fullKernel()), stable.includes(DIRECTIVE)]).toEqual([
      16_384,
      true,
      true,
    ]);
    expect(requests[0].system + requests[0].messages).toContain(stable);
    expect(requests[0].messages).toMatch(new RegExp(`The code is 4711[\\s\\S]*This is wake ${result.id}`));

    // That tool is not listed, so its call and its argument went through `other_tool`.
    expect(requests.at(-1).messages).toContain('The inbox is empty.');
    expect([world.read('made.md'), existsSync(join(world.env.HOME, 'escaped'))]).toEqual(['work\n', false]);
    expect(world.read('memory/work/ferns.md')).toContain('On Tuesdays.');
    expect(world.schedule().next.cause).toContain('2h');
    const { transcript, letters } = await world.json('show', 'last');
    expect(transcript).toMatch(
      /(Bash|Shell): .*made\.md[\s\S]*selfsame remember[\s\S]*mcp__tracker[\s\S]*> All done here\.$/,
    );
    expect(JSON.stringify(letters)).toContain('The ferns are watered.');

    expect(requests).toHaveLength(script.length);
    const tokens = stops.includes('tokens') ? script.length * TURN.tokens : null;
    expect(result.usage).toEqual({ usd: expect.closeTo(script.length * usd, 5), tokens });
    expect(survivors(world)).toEqual([]);
    world.expectSound();
  });

  test.each(stops.length > 0 ? stops : ['minutes'])('is stopped at its cap on %s, and keeps its work', async (cap) => {
    // The api engine keeps room for a request of the briefing's real size, which the scripted usage understates.
    const turns = name.startsWith('api') ? 12 : 2.5;
    const limit = {
      usd: { 'budget.wake.usd': Number((turns * usd).toFixed(4)) },
      tokens: { 'budget.wake.tokens': turns * TURN.tokens },
    };
    const settings = limit[cap] ?? { 'budget.day.minutes': 0.2 };
    let count = 0;
    const { world, model } = await agentOn(name, [[() => bash(`echo ${++count} >> count.md; sleep 0.3`)]], {
      settings,
    });
    const { outcome, usage } = await world.wake();
    expect(outcome).toBe(cap === 'minutes' ? 'timeout' : 'interrupted');
    expect([world.read('count.md').slice(0, 4), survivors(world)]).toEqual(['1\n2\n', []]);
    if (cap === 'minutes') return;
    const made = model.wakes()[0].length;
    expect(usage.tokens).toBe(made * TURN.tokens);
    expect(usage.usd).toEqual(costWhenStopped(made));
    expect(made).toBeLessThanOrEqual(Math.ceil(turns));
  });

  test('times out when the model hangs, whatever a tool has printed', async () => {
    const script = [
      bash(`${LEAVE_A_CHILD} echo kept > kept.md; echo "401 Unauthorized. You've hit your usage limit."`),
      HANG,
    ];
    const slow = ENGINES[name].settings('').kind === 'acp';
    const { world, model } = await agentOn(name, [script], { settings: { 'wake.timeout': slow ? '15s' : '7s' } });
    expect(await world.wake()).toMatchObject({
      outcome: 'timeout',
      landed: ['kept.md'],
      usage: { usd: costWhenStopped(1) },
    });
    expect([model.wakes()[0].length, survivors(world)]).toEqual([2, []]);
  });

  test('needs a login when its key is refused, and is charged nothing', async () => {
    const { world } = await agentOn(name, [[LOGGED_OUT]]);
    expect(await world.wake()).toMatchObject({ outcome: 'needs-login', nextWakeAt: expect.any(String) });
    const { block, spend, outbox } = await world.json('status');
    expect([block.kind, spend.day.charged.usd, outbox.alerts, survivors(world)]).toEqual(['needs-login', 0, 1, []]);
  });

  test('waits out a usage limit', async () => {
    const reset = Date.now() + 26 * 3_600_000;
    const { world, model } = await agentOn(name, [[usageLimit(reset)]]);
    const { outcome, nextWakeAt } = await world.wake();
    const expected = namesReset ? reset : Date.now() + 30 * 60_000;
    expect([outcome, Math.abs(Date.parse(nextWakeAt) - expected) < 90_000]).toEqual(['limited', true]);
    expect(await world.wake()).toMatchObject({ outcome: 'limited', id: null });
    expect([model.wakes().length, survivors(world)]).toEqual([1, []]);
  });

  test('passes doctor without a call to the model, which says how far the caps bind', async () => {
    const { world, model } = await agentOn(name, []);
    const report = await world.ok('doctor');
    expect(report).toMatch(/ok +engine +(.* starts; that is the tested version|the built-in loop starts)/);
    expect(/warn +caps/.test(report), report).toBe(!stops.includes('usd'));
    expect([model.wakes(), model.aside, survivors(world)]).toEqual([[], [], []]);
  });
});

test.each(['codex', 'gemini', 'api-openai'])(
  'a killed wake on %s leaves no process, and the next hears what had run',
  async (name) => {
    const hang = () => bash(runScript);
    const { world, model } = await agentOn(name, [[bash('echo publish 1.0'), hang], [say('Done.')]]);
    const runScript = world.showScript();
    world.script('sleep 0.3; pause deploying');
    const running = world.start(['wake']);
    await world.paused('deploying');
    running.kill('SIGKILL');
    await running.done;
    await until(() => survivors(world).length === 0);
    await world.wake();
    expect(model.wakes()[1][0].messages).toMatch(
      /\(finished\) Shell: .*echo publish 1.0.*\n.*\(no result seen\) Shell: .*agent\.sh/,
    );
    expect((await world.json('log'))[1].usage.tokens).toBe(2 * TURN.tokens);
  },
);
