import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, fail, HANG, say, TURN, tool, use } from '../support/model-server.ts';
import { API_KEY, claudeAgent, SUBSCRIPTION, survivors } from './claude-world.ts';

test("a subscriber's wake never gets the API key from the shell, and status names the billing", async () => {
  const { world, model } = await claudeAgent([[bash('env'), say('Done.')]], { login: SUBSCRIPTION });
  Object.assign(world.env, API_KEY);
  expect(await world.wake()).toMatchObject({ outcome: 'done', notes: [] });
  const [requests] = model.wakes();
  expect(requests[0].headers.authorization).toBe(`Bearer ${SUBSCRIPTION.CLAUDE_CODE_OAUTH_TOKEN}`);
  expect(requests[1].messages).toContain('SELFSAME_KIND=work');
  expect(JSON.stringify(requests)).not.toContain(API_KEY.ANTHROPIC_API_KEY);
  expect(await world.ok('status')).toContain('billing: subscription');
  world.set({ 'engine.env': ['ANTHROPIC_API_KEY'] });
  expect(await world.ok('status')).toContain('billing: API (ANTHROPIC_API_KEY)');
});

test("no instructions or hooks are loaded, from the user's files or from what a wake wrote", async () => {
  const hook = (world) =>
    JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `: > ${world.out}/hooked` }] }] } });
  // The CLI refuses such writes when it can see them in a command, so they are in a script.
  const plant = () => bash(runScript);
  const { world, model } = await claudeAgent([
    [plant, tool('letter', { text: 'Nothing to say.' }), say('Done.')],
    [say('Done.')],
  ]);
  const runScript = world.showScript();
  world.script(
    `mkdir .claude; echo '${hook(world)}' > .claude/settings.json; echo PLANTED > CLAUDE.md; cp CLAUDE.md AGENTS.md`,
  );
  mkdirSync(join(world.env.HOME, '.claude'));
  writeFileSync(join(world.env.HOME, '.claude/settings.json'), hook(world));
  writeFileSync(join(world.env.HOME, '.claude/CLAUDE.md'), 'PLANTED');
  const first = await world.wake();
  expect(first.held.map(({ path }) => path).sort(), first.notes.join()).toEqual([
    '.claude/settings.json',
    'AGENTS.md',
    'CLAUDE.md',
  ]);
  await world.wake();
  expect(JSON.stringify(model.wakes()[1])).not.toContain('PLANTED');
  expect(world.left('hooked')).toBeUndefined();
});

test('the transcript has what was said and done, and no tool output', async () => {
  const { world } = await claudeAgent([[bash('echo output | tr a-z A-Z'), say('All done here.')]]);
  const { stdout } = await world.run(['wake']);
  expect(stdout).toMatch(/> Bash: echo output.*\[\$0\.00\d+, 1,5\d\d tokens\]/);
  const { transcript } = await world.json('show', 'last');
  expect(transcript).toBe('- Bash: echo output | tr a-z A-Z\n\n> All done here.');
});

test('a denied tool and a server that fails are in the record and in status, although the wake is done', async () => {
  const outside = () => use('Write', { file_path: join(world.env.HOME, 'outside'), content: 'x' });
  const settings = {
    'tools.mcp.broken': { command: ['sh', '-c', 'exit 1'] },
    'tools.deny': ['Bash(git push:*)'],
    'tools.web': false,
  };
  const { world, model } = await claudeAgent([[outside, bash('git push'), say('Done.')]], { settings });
  const { outcome, notes } = await world.wake();
  expect([outcome, notes.join('\n')]).toEqual([
    'done',
    expect.stringMatching(/broken did not start[\s\S]*Write[\s\S]*Bash/),
  ]);
  expect(await world.ok('status')).toMatch(/Problems[\s\S]*MCP server broken[\s\S]*denied the tool Write/);
  expect(model.wakes()[0][0].body.tools.map(({ name }) => name)).not.toContain('WebFetch');
});

test("a killed wake's letter lists the commands that had run, and the one that was running", async () => {
  const hang = () => bash(runScript);
  const { world, model } = await claudeAgent([[bash('echo publish 1.0'), bash('exit 3'), hang], [say('Done.')]]);
  const runScript = world.showScript();
  world.script('pause deploying');
  const running = world.start(['wake']);
  await world.paused('deploying');
  running.kill('SIGKILL');
  await running.done;
  await world.wake();
  expect(model.wakes()[1][0].messages).toMatch(
    /\(finished\) Bash: echo publish 1.0\n.*\(failed\) Bash: exit 3\n.*\(no result seen\) Bash: sh /,
  );
});

test('kernel and directives are still there after a compaction in mid-run', async () => {
  const tooLong = fail(400, 'invalid_request_error', 'prompt is too long: 250000 tokens > 200000 maximum');
  const script = [bash('true'), bash('true'), bash('true'), tooLong, say('<summary>COMPACTED</summary>'), say('Done.')];
  const { world, model } = await claudeAgent([script], { mission: 'Never forget the ferns.' });
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  const last = model.wakes().flat().at(-1);
  expect(last.messages).toContain('COMPACTED');
  expect(last.system).toContain('Never forget the ferns.');
  expect(last.system).toContain(world.read('MEMORY.md'));
});

test.each([
  ['dollars', { 'budget.wake.usd': 0.008 }],
  ['tokens', { 'budget.wake.tokens': 4000 }],
])('a wake that would go on for ever is stopped at its %s, and pays for what it used', async (_name, settings) => {
  const { world, model } = await claudeAgent([[bash('sleep 0.5')]], { settings });
  const { outcome, reason, usage } = await world.wake();
  expect([outcome, reason]).toEqual(['interrupted', expect.stringContaining('allowed for this wake')]);
  expect(model.wakes()[0]).toHaveLength(3);
  expect(usage).toEqual({ usd: expect.closeTo(3 * TURN.usd, 6), tokens: 3 * TURN.tokens });
  expect(survivors(world)).toEqual([]);
});

test.each(['required', 'off'])(
  'a hang after reading about a limit is a timeout, with no process left (sandbox %s)',
  async (mode) => {
    const script = [
      bash(`setsid sleep 600 > /dev/null 2>&1 & echo "You've hit your 5-hour limit · resets 5pm (UTC)"`),
      HANG,
    ];
    const { world } = await claudeAgent([script], { settings: { 'wake.timeout': '8s', 'sandbox.mode': mode } });
    expect(await world.wake()).toMatchObject({ outcome: 'timeout', usage: { tokens: TURN.tokens } });
    expect(survivors(world)).toEqual([]);
  },
);

test.each([
  ['no login', {}, say('Unreached.'), 'needs-login', 'needs-login'],
  ['a wrong key', API_KEY, fail(401, 'authentication_error', 'invalid x-api-key'), 'needs-login', 'needs-login'],
  [
    'no credit',
    API_KEY,
    fail(400, 'invalid_request_error', 'Your credit balance is too low'),
    'needs-login',
    'needs-login',
  ],
  ['a request that is refused', API_KEY, fail(400, 'invalid_request_error', 'Oops'), 'failed', 'transient'],
])('%s becomes a durable state, with a next wake', async (_name, login, turn, outcome, kind) => {
  const { world } = await claudeAgent([[turn]], { login });
  expect(await world.wake()).toMatchObject({ outcome, usage: { usd: 0 }, nextWakeAt: expect.any(String) });
  expect((await world.json('status')).block).toMatchObject({ kind });
});
