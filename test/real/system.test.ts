import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { agent, World } from '../support/world.ts';
import { inTerminal } from './terminal.ts';

const AWKWARD = `it's 100% "my" $home <&>`;

async function serviceFiles(world, manager) {
  const { files } = await world.json('service', 'install', '--manager', manager, '--print');
  return files.map(({ path, text }) => {
    writeFileSync(join(world.out, basename(path)), text);
    return join(world.out, basename(path));
  });
}

test('systemd accepts the units, whatever the home is called', async () => {
  const world = await agent({}, { folder: AWKWARD, tools: ['systemd-analyze'] });
  const env = { ...world.env, XDG_RUNTIME_DIR: join(world.root, 'runtime') };
  mkdirSync(env.XDG_RUNTIME_DIR);
  const files = await serviceFiles(world, 'systemd');
  const verify = (extra) =>
    spawnSync('systemd-analyze', ['verify', '--user', '--man=no', ...files], {
      env: { ...env, ...extra },
      encoding: 'utf8',
    });
  const { status, stderr } = verify();
  expect([status, stderr.split('\n').filter((line) => line.includes('selfsame-'))], stderr).toEqual([0, []]);
  // Its debug output has the command as parsed. `$$` becomes `$` only when the command is run.
  expect(verify({ SYSTEMD_LOG_LEVEL: 'debug' }).stdout.replaceAll('\\', '')).toContain(
    `${world.home.replace('$', '$$$$')}" run`,
  );
});

test('a property list parser reads the launchd agents, and the command in them works', async () => {
  const world = await agent({}, { folder: AWKWARD });
  const read = 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))';
  const [daemon, watchdog] = (await serviceFiles(world, 'launchd')).map((path) =>
    JSON.parse(execFileSync('python3', ['-c', read, path])),
  );
  expect(daemon).toMatchObject({
    KeepAlive: true,
    ProgramArguments: ['/bin/sh', world.state('start-selfsame.sh'), '-C', world.home, 'run'],
  });
  const [program, ...args] = watchdog.ProgramArguments;
  const env = { HOME: world.env.HOME, ...watchdog.EnvironmentVariables };
  expect(execFileSync(program, args, { env, encoding: 'utf8' })).toContain('Nothing is wrong');
});

test('init asks how it is billed, takes the key unseen, and offers the installed tools', async () => {
  const world = new World({ tools: ['tmux'] });
  world.place(
    'user/.claude.json',
    JSON.stringify({ mcpServers: { mail: { command: 'sh' }, tracker: { command: 'sh' } } }),
  );
  const { answer, screen } = inTerminal(world, 'init', world.home, '--mission', 'Sell', '--engine', 'claude');
  await answer('How is it billed?', 'Down', 'Enter');
  await answer('The API key?', 'dummy-typed-0123456789', 'Enter');
  await answer('Which of your tools', 'Down', 'Space', 'Enter');
  await answer('Your time zone?', 'Enter');
  await answer('most dollars', 'Enter');
  await answer('keep a copy', 'Enter');
  await answer('billing: API (ANTHROPIC_API_KEY)');
  expect(screen()).not.toContain('dummy-typed');
  expect(await world.json('secret', 'list')).toMatchObject([{ name: 'ANTHROPIC_API_KEY', source: 'stored' }]);
  expect((await world.json('tool', 'list')).added).toMatchObject([{ name: 'tracker' }]);
});

test('init says that a Console login is no subscription, and offers a token from claude setup-token', async () => {
  const world = new World({ tools: ['tmux'] });
  world.place('user/.claude.json', JSON.stringify({ primaryApiKey: 'dummy-console-0123456789' }));
  const { answer, screen } = inTerminal(world, 'init', world.home, '--mission', 'Sell', '--engine', 'claude');
  await answer('it is not a subscription', 'Down', 'Down', 'Enter');
  await answer('in another terminal', 'dummy-typed-0123456789', 'Enter');
  await answer('Your time zone?', 'Enter');
  await answer('most dollars', 'Enter');
  await answer('keep a copy', 'Enter');
  await answer('billing: subscription (CLAUDE_CODE_OAUTH_TOKEN)');
  expect(screen()).not.toContain('dummy-typed');
});

test('secret set does not show what is typed', async () => {
  const world = await agent({}, { tools: ['tmux'] });
  const { answer, screen } = inTerminal(world, '-C', world.home, 'secret', 'set', 'TOKEN', '--for', 'work');
  await answer('The value of TOKEN', 'dummy-typed-0123456789', 'Enter');
  await answer('Stored TOKEN');
  expect(screen()).not.toContain('dummy-typed');
  await world.wake('printf %s "$TOKEN" > "$OUT/token"');
  expect(world.left('token')).toBe('dummy-typed-0123456789');
});

test('init asks its questions in a real terminal', async () => {
  const world = new World({ tools: ['tmux'] });
  const { answer } = inTerminal(world, 'init', world.home);
  await answer('What is this agent for?', 'Watch the tides', 'Enter');
  await answer('What should run it?', 'Up', 'Enter');
  await answer('Your time zone?', 'Europe/Lisbo', 'Enter');
  await answer('must be an IANA time zone', 'n', 'Enter');
  await answer('most dollars', '2', 'Enter');
  await answer('keep a copy', `${world.root}/unmounted/backups`, 'Enter');
  await answer('Is its disk mounted?', `${world.root}/backups`, 'Enter');
  await answer('$62.00');
  expect((await world.json('config', 'get')).value).toMatchObject({
    'engine.kind': 'demo',
    timezone: 'Europe/Lisbon',
    'budget.day.usd': 2,
    'backup.folder': `${world.root}/backups`,
  });
  expect(await world.json('directive', 'list')).toMatchObject([{ text: 'Watch the tides', standing: true }]);
});
