import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { selfCommand } from '../../src/home/runtime.ts';
import { shellQuote } from '../../src/home/text.ts';
import { agent, until, World } from '../support/world.ts';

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
  expect(daemon).toMatchObject({ KeepAlive: true, ProgramArguments: [...selfCommand, '-C', world.home, 'run'] });
  const [program, ...args] = watchdog.ProgramArguments;
  const env = { HOME: world.env.HOME, ...watchdog.EnvironmentVariables };
  expect(execFileSync(program, args, { env, encoding: 'utf8' })).toContain('Nothing is wrong');
});

test('init asks its questions in a real terminal', async () => {
  const world = new World({ tools: ['tmux'] });
  const tmux = (...args) =>
    execFileSync('tmux', ['-S', join(world.root, 'tmux'), ...args], { env: world.env, encoding: 'utf8' });
  const command = [...selfCommand, 'init', world.home].map(shellQuote).join(' ');
  tmux('new-session', '-d', '-x', '140', '-y', '50', 'sh', '-c', `${command}; sleep 100`);
  onTestFinished(() => void tmux('kill-server'));
  const answer = async (question, ...keys) => {
    await until(() => tmux('capture-pane', '-p').includes(question), question);
    for (const key of keys) tmux('send-keys', key);
  };
  await answer('What is this agent for?', 'Watch the tides', 'Enter');
  await answer('What should run it?', 'Down', 'Down', 'Enter');
  await answer('Your time zone?', 'Europe/Lisbo', 'Enter');
  await answer('must be an IANA time zone', 'n', 'Enter');
  await answer('most dollars', '2', 'Enter');
  await answer('$62.00');
  expect((await world.json('config', 'get')).value).toMatchObject({
    'engine.kind': 'demo',
    timezone: 'Europe/Lisbon',
    'budget.day.usd': 2,
  });
  expect(await world.json('directive', 'list')).toMatchObject([{ text: 'Watch the tides', standing: true }]);
});
