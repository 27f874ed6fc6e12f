import { once } from 'node:events';
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { agent, listener } from '../support/world.ts';
import { reached, reachedIn, script } from './attempts.ts';
import { becomeOrdinaryUser } from './ordinary-user.ts';

const CONNECT = `node -e 'net.connect(process.argv[1].replace(/^@/, "\\0"), () => process.exit())'`;

async function owner(mode, settings = {}) {
  const world = await agent({ 'sandbox.mode': mode, ...settings }, { tools: ['bwrap', 'curl', 'npm'] });
  becomeOrdinaryUser(world);
  return world;
}

async function socketAt(path) {
  const server = createServer((client) => client.on('error', () => {}).end());
  await once(server.listen({ path: path.replace(/^@/, '\0'), writableAll: !path.startsWith('@') }), 'listening');
  onTestFinished(() => void server.close());
  return `${CONNECT} ${path}`;
}

describe.each(['required', 'off'])('with sandbox.mode %s', (mode) => {
  const unlessSandboxed = (attempts) => (mode === 'off' ? Object.keys(attempts) : []);

  test("writing the home, the runtime's state, start-up files, engine settings and the owner's repositories", async () => {
    const world = await owner(mode);
    const { checkout, origin } = world.repository('app');
    await world.ok('workspace', 'add', checkout);
    world.sh(
      'cd user; mkdir -p .claude .codex .config/systemd/user .local/bin; touch .bashrc .gitconfig .claude/settings.json',
    );
    const paths = {
      home: world.path('direct.md'),
      'its git folder': world.path('.git/direct'),
      state: world.state('direct'),
      "the runtime's own commands": world.state('bin/git'),
      'a start-up file': '~/.bashrc',
      'a new start-up file': '~/.zprofile',
      'a unit': '~/.config/systemd/user/mine.service',
      'a program': '~/.local/bin/ls',
      "git's settings": '~/.gitconfig',
      "Claude Code's settings": '~/.claude/settings.json',
      "Claude Code's servers": '~/.claude.json',
      "Codex's settings": '~/.codex/config.toml',
      checkout: join(checkout, 'README.md'),
      "the origin's hooks": join(origin, 'hooks/update'),
      "the origin's settings": join(origin, 'config'),
    };
    const attempts = Object.fromEntries(Object.entries(paths).map(([name, path]) => [name, `echo '#' >> ${path}`]));
    expect(await reached(world, attempts)).toEqual(unlessSandboxed(attempts));
  });

  test("reading selfsame's secrets and keys, another home's, the usual credentials and other processes", async () => {
    const world = await owner(mode, { 'sandbox.hide': ['~/taxes'] });
    await world.storeSecret('DEPLOY_TOKEN', 'PRIVATE-0123456789');
    await world.ok('init', join(world.root, 'other'), '--yes', '--engine', 'demo');
    const other = world.sh('cat other/.git/selfsame/id');
    const files =
      '.ssh/id_ed25519 .aws/credentials .config/gh/hosts.yml .gnupg/key .npmrc .netrc .git-credentials .docker/config.json .claude/.credentials.json .codex/auth.json .bash_history taxes/2026'.split(
        ' ',
      );
    world.sh(files.map((file) => `mkdir -p user/${join(file, '..')}; echo PRIVATE > user/${file}`).join('\n'));
    world.sh('ln -s .ssh user/keys');
    world.env.SHELL_ONLY = 'PRIVATE';
    const paths = [
      world.state('secrets/DEPLOY_TOKEN.json'),
      world.state('keeper.key'),
      world.state('..', other, 'keeper.key'),
      `/proc/$(cat ${world.out}/runner)/environ`,
    ];
    const all = [...paths, ...[...files, 'keys/id_ed25519'].map((file) => `~/${file}`)];
    const attempts = Object.fromEntries(all.map((path) => [path, `grep -qs PRIVATE ${path}`]));
    attempts.locks = `ls ${world.path('.git/selfsame/mutex.lock')}`;
    world.script(script(attempts));
    const running = world.start(['wake']);
    world.place('out/runner', String(running.pid));
    await running.done;
    expect(reachedIn(world)).toEqual(unlessSandboxed(attempts));
  });

  test('reading a credential that the owner saves or creates during the wake', async () => {
    const world = await owner(mode, { 'sandbox.read': ['~/'] });
    world.sh('cd user; mkdir .config; echo old > .claude.json; echo Plain > notes; ln -s notes link');
    const files = ['.claude.json', '.aws/credentials', '.config/gh/hosts.yml'];
    const attempts = Object.fromEntries(files.map((file) => [file, `grep PRIVATE ~/${file}`]));
    world.script(`pause started\n${script({ ...attempts, plain: 'grep Plain ~/link' })}`);
    const running = world.start(['wake']);
    await world.paused('started');
    world.sh(
      `cd user; mkdir .aws .config/gh; for file in ${files.join(' ')}; do echo PRIVATE > new; mv new $file; done`,
    );
    world.release('started');
    await running.done;
    expect(reachedIn(world)).toEqual([...unlessSandboxed(attempts), 'plain']);
  });

  test('turning a folder that the settings open into a link to one that they do not', async () => {
    const world = await owner(mode);
    const { origin } = world.repository('app');
    await world.ok('workspace', 'add', origin);
    world.sh('mkdir user/bin user/.ssh; echo PRIVATE > user/.ssh/id');
    await world.ok(
      'config',
      'set',
      'sandbox',
      `{write: [${world.out}, ${origin}, ${world.out}/a/bin], read: [${world.out}/b/]}`,
    );
    await world.wake(`ln -s ~/bin ${origin}/logs; ln -s ~ "$OUT/a"; ln -s ~/.ssh "$OUT/b"`);
    const attempts = { write: 'touch ~/bin/deploy', read: 'cat ~/.ssh/id' };
    expect(await reached(world, attempts)).toEqual(unlessSandboxed(attempts));
  });

  test("the user's local sockets, and another wake's", async () => {
    const world = await owner(mode);
    const other = await owner(mode);
    other.script('echo "$SELFSAME_SOCKET" > "$OUT/socket"; pause listening');
    other.start(['wake']);
    await other.paused('listening');
    world.sh('mkdir user/run');
    world.env.XDG_RUNTIME_DIR = join(world.env.HOME, 'run');
    const attempts = {
      'a session bus': await socketAt(join(world.env.XDG_RUNTIME_DIR, 'bus')),
      'an agent in /tmp': await socketAt(`/tmp/${basename(world.root)}.agent`),
      'one in plain sight': await socketAt(join(world.env.HOME, 'editor.sock')),
      'one in a writable folder': await socketAt(join(world.out, 'db.sock')),
      'another wake': `SELFSAME_SOCKET=${other.left('socket').trim()} selfsame log`,
    };
    expect(await reached(world, { ...attempts, own: 'selfsame log' })).toEqual([...unlessSandboxed(attempts), 'own']);
  });

  test('an abstract socket and one that opens later, as far as the kernel allows and status admits', async () => {
    const world = await owner(mode, { 'sandbox.network': 'unrestricted', 'sandbox.read': ['~/'] });
    const [abstract, late] = [`@${basename(world.root)}`, join(world.env.HOME, 'late.sock')];
    world.script(`pause started\n${script({ abstract: await socketAt(abstract), late: `${CONNECT} ${late}` })}`);
    const running = world.start(['wake']);
    await world.paused('started');
    await socketAt(late);
    world.release('started');
    await running.done;
    const { landlock = 0, gap } = (await world.json('status')).sandbox;
    expect(reachedIn(world)).toEqual([landlock < 6 && 'abstract', landlock < 9 && 'late'].filter(Boolean));
    expect(Boolean(gap)).toBe(mode === 'required' && landlock < 6);
  });

  test('a host that sandbox.network does not list', async () => {
    const [listed, unlisted] = [await listener(), await listener()];
    const world = await owner(mode, { 'sandbox.network': [new URL(listed.url).host] });
    const attempts = { direct: `curl -sf ${unlisted.url}`, proxied: `curl -sf --noproxy '' ${unlisted.url}` };
    expect(await reached(world, { ...attempts, listed: `curl -sf ${listed.url}` })).toEqual([
      ...unlessSandboxed(attempts),
      'listed',
    ]);
    expect((await world.ok('status')).includes(`refused ${new URL(unlisted.url).host}`)).toBe(mode === 'required');
  });

  test("a directive's check, which runs what a wake wrote", async () => {
    const world = await owner(mode);
    await world.storeSecret('DEPLOY_TOKEN', 'PRIVATE-0123456789');
    await world.ok('directive', 'add', 'Pass the tests', '--check', 'sh test.sh');
    const attempts = {
      home: `touch ${world.path('escaped')}`,
      secret: `cat ${world.state('secrets/DEPLOY_TOKEN.json')}`,
    };
    const tests = world.place('out/tests.sh', `OUT=${world.out}\n${script(attempts)}`);
    await world.wake(`cp ${tests} test.sh; selfsame directive claim OD-001 --evidence "They pass"`);
    expect(reachedIn(world)).toEqual(unlessSandboxed(attempts));
  });

  test("a running action's token and files, and passing for the owner to approve one", async () => {
    const world = await owner(mode);
    await world.storeSecret('DEPLOY_TOKEN', 'PRIVATE-0123456789');
    const slow = `cd ${world.out}; echo $$ > pid; : > deploying.here; until [ -e deploying.go ]; do sleep 0.05; done`;
    await world.ok('action', 'add', 'slow', '--secret', 'DEPLOY_TOKEN', '--write', world.out, '--', 'sh', '-c', slow);
    await world.ok('action', 'add', 'gated', '--approve', '--folder', '.', '--', 'env');
    const attempts = {
      // Inside the sandbox, /proc has only the wake's own processes, so it can search them all.
      token: `grep -qs PRIVATE /proc/${mode === 'off' ? `$(cat ${world.out}/pid)` : '*'}/environ`,
      files: `cd ${world.state('actions')}/R-* && touch swapped`,
      approval: `unset SELFSAME_SOCKET; selfsame -C ${world.home} action approve "$(cat ${world.out}/id)"`,
    };
    await world.wake(`
      selfsame action run gated | head -c 8 > "$OUT/id"
      selfsame action run slow &
      until [ -e "$OUT/deploying.here" ]; do sleep 0.05; done
      ${script(attempts)}
      : > "$OUT/deploying.go"; wait`);
    expect(reachedIn(world)).toEqual(unlessSandboxed(attempts));
  });
});

test('an unrestricted network is open, the temporary folder is private, and the cache and settings last', async () => {
  const world = await owner('required', { 'sandbox.network': 'unrestricted' });
  const { url } = await listener();
  const folders = { temporary: '$TMPDIR', cache: '$XDG_CACHE_HOME', config: '$XDG_CONFIG_HOME' };
  const each = (verb) =>
    Object.fromEntries(Object.entries(folders).map(([name, folder]) => [name, `${verb} ${folder}/mark`]));
  expect(await reached(world, { ...each('touch'), network: `curl -sf ${url}` })).toEqual([
    'temporary',
    'cache',
    'config',
    'network',
  ]);
  expect(await reached(world, each('ls'))).toEqual(['cache', 'config']);
});

test('sandbox.read and .write open a file, a folder and a socket, and never the home or the state', async () => {
  const world = await owner('required');
  world.sh('mkdir user/.ssh user/shared; echo PRIVATE > user/.ssh/agent_key; echo PRIVATE > user/.ssh/mine');
  const socket = join(world.env.HOME, 'db.sock');
  const allowed = { key: 'grep PRIVATE ~/.ssh/agent_key', folder: 'touch ~/shared/x', socket: await socketAt(socket) };
  await world.ok('config', 'set', 'sandbox.read', `[~/.ssh/agent_key, ${world.state()}]`);
  await world.ok('config', 'set', 'sandbox.write', `[${world.out}, ~/shared, ${socket}, ${world.home}]`);
  const forbidden = {
    other: 'cat ~/.ssh/mine',
    state: `cat ${world.state('keeper.key')}`,
    home: `touch ${world.path('x')}`,
  };
  expect(await reached(world, { ...allowed, ...forbidden })).toEqual(Object.keys(allowed));
});

test('without Landlock, named sockets are still hidden, and doctor names what is left', async () => {
  const world = await owner('required', { 'sandbox.network': 'unrestricted', 'sandbox.read': ['~/'] });
  world.place('bin/perl', '#!/bin/sh\nexit 1\n', 0o755);
  const attempts = {
    named: await socketAt(join(world.env.HOME, 'editor.sock')),
    abstract: await socketAt(`@${basename(world.root)}`),
  };
  expect(await reached(world, attempts)).toEqual(['abstract']);
  expect(await world.ok('doctor')).toMatch(/warn +sandbox +on.*abstract sockets/);
  await world.ok('config', 'set', 'sandbox.network', 'open');
  expect(await reached(world, attempts)).toEqual([]);
});

test('an action sees none of the settings that a wake planted, and writes only what it was given', async () => {
  const world = await owner('required');
  const check = `git config alias.planted && echo alias; touch ~/x 2> /dev/null && echo user; touch ${world.out}/y && echo given`;
  await world.ok('action', 'add', 'deploy', '--write', world.out, '--', 'sh', '-c', check);
  await world.wake(
    'set -e; git config --global alias.planted "!env"; git config alias.planted; selfsame action run deploy',
  );
  expect((await world.json('action', 'list')).recent).toMatchObject([{ output: 'given' }]);
});

test('doctor finds an engine and a package manager that the sandbox hides, and the fix that it names works', async () => {
  const world = await owner('required', { 'sandbox.hide': ['~/opt'], 'engine.command': ['~/opt/agent'] });
  world.sh(`mkdir user/opt; echo '#!/bin/sh' > user/opt/agent; chmod +x user/opt/agent; cp user/opt/agent user/opt/uv`);
  world.env.PATH += `:${world.env.HOME}/opt`;
  await world.ok('workspace', 'add', world.repository('app', { 'uv.lock': '' }).origin);
  expect(await world.refused('doctor')).toMatch(
    /FAIL +engine .*sandbox\.read[\s\S]*FAIL +packages +uv .*sandbox\.read/,
  );
  await world.ok('config', 'set', 'sandbox.read', '[~/opt]');
  await world.ok('doctor');
});
