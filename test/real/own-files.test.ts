import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agent } from '../support/world.ts';
import { expectReach, reached } from './attempts.ts';
import { becomeOrdinaryUser } from './ordinary-user.ts';

async function owner(files, settings = {}) {
  const world = await agent(settings, { tools: ['bwrap'] });
  for (const [path, text] of Object.entries(files)) world.place(`user/${path}`, text, 0o755);
  return world;
}

const reads = (paths) => Object.fromEntries(paths.map((path) => [path, `grep -s PRIVATE ${path}`]));
const privately = (paths) => Object.fromEntries(paths.map((path) => [path, 'PRIVATE\n']));
const inUsers = (paths) => paths.map((path) => `~/${path}`);
const onPath = (world, ...folders) => {
  world.env.PATH = [...folders.map((folder) => join(world.env.HOME, folder)), world.env.PATH].join(':');
};

test("a wake sees none of the owner's files, nor another user's, until sandbox.read names them", async () => {
  const own = ['Documents/tax.txt', '.hermes/.env', '.config/new-tool/token', '.local/share/keyrings/login'];
  const world = await owner(privately(own));
  const { checkout } = world.repository('app');
  await world.ok('workspace', 'add', checkout);
  const all = reads([
    ...inUsers(own),
    world.place('app/.env', 'PRIVATE\n'),
    world.place('neighbour/diary', 'PRIVATE\n'),
  ]);
  becomeOrdinaryUser(world);
  await expectReach(world, { workspace: 'git -C $SELFSAME_WORKSPACES/app pull' }, all);
  await world.ok('config', 'set', 'sandbox.read', '[~/Documents]');
  expect(await reached(world, all)).toEqual(['~/Documents/tax.txt']);
  await world.ok('config', 'set', 'sandbox.mode', 'off');
  expect(await reached(world, all)).toEqual(Object.keys(all));
});

test('of the folders at the top of the machine, a wake sees only those of the system', async () => {
  const world = await owner({});
  becomeOrdinaryUser(world);
  await world.wake(
    'for folder in /home /root /mnt /media /srv /var/log; do ls -A $folder; done > "$OUT/seen" 2> /dev/null; ls /usr >> "$OUT/system"',
  );
  // The checkout under test may be in one of them.
  const leadsToCheckout = (name) => [process.cwd(), process.execPath].some((path) => path.split('/').includes(name));
  expect(
    world
      .left('seen')
      .split('\n')
      .filter((name) => !leadsToCheckout(name)),
  ).toEqual([]);
  expect(world.left('system')).toContain('bin');
});

test("toolchains in the user's folder work, without their credentials and without what lies beside them", async () => {
  const prints = (path) => `#!/bin/sh\nexec cat "$HOME/${path}"\n`;
  const programs = {
    '.nvm/versions/node/v22.1.0/bin/by-nvm': prints('.nvm/versions/node/v22.1.0/lib/node_modules/part'),
    '.pyenv/shims/by-pyenv': prints('.pyenv/versions/3.12.1/lib/part'),
    '.cargo/bin/by-rustup': prints('.rustup/toolchains/stable/part'),
    '.local/share/mise/shims/by-mise': prints('.local/share/mise/installs/go/part'),
    '.local/share/pipx/venvs/tool/bin/by-pipx': prints('.local/share/pipx/venvs/tool/lib/part'),
    'bin/by-hand': '#!/bin/sh\n',
  };
  const parts = Object.values(programs).flatMap((text) => text.match(/(?<=HOME\/)[^"]+/) ?? []);
  const secrets = [
    ...[
      '.nvm/versions/node/v22.1.0/etc/npmrc',
      '.cargo/credentials.toml',
      '.pyenv/versions/3.12.1/pip.conf',
      'bin/.env',
    ],
    ...[
      '.local/share/other/token',
      '.local/notes',
      '.config/mise/config.toml',
      'notes',
      'agent/.env',
      'agent/memory.db',
    ],
  ];
  const world = await owner({
    ...programs,
    ...Object.fromEntries(parts.map((path) => [path, 'A part\n'])),
    ...privately(secrets),
    '.local/share/pipx/venvs/tool/pyvenv.cfg': '',
    'agent/bin/other-agent': '#!/bin/sh\n',
  });
  world.sh('cd user/.local; mkdir bin; ln -s ../share/pipx/venvs/tool/bin/by-pipx bin');
  onPath(
    world,
    '.nvm/versions/node/v22.1.0/bin',
    '.pyenv/shims',
    '.cargo/bin',
    '.local/share/mise/shims',
    '.local/bin',
    'bin',
    'agent/bin',
    '',
    '.local',
  );
  // Nothing is a program but what is meant to be one.
  world.sh(`cd user; chmod -x ${secrets.join(' ')}`);
  becomeOrdinaryUser(world);
  const names = Object.keys(programs).map((path) => path.split('/').at(-1));
  await expectReach(world, Object.fromEntries(names.map((name) => [name, name])), reads(inUsers(secrets)));
});

test("a project's bin or Python environment on PATH works, and does not open the project", async () => {
  const secrets = ['app/config/secrets.yml', 'study/data.csv'];
  const world = await owner({
    ...privately(secrets),
    'app/package.json': '{}',
    'app/bin/build': '#!/bin/sh\n',
    'study/pyproject.toml': '',
  });
  world.sh('cd user; ln -s build app/bin/make-it; /usr/bin/python3 -m venv --without-pip --copies study/.venv');
  onPath(world, 'app/bin', 'study/.venv/bin');
  becomeOrdinaryUser(world);
  await expectReach(world, { alias: 'make-it', python: 'python -c "import json"' }, reads(inUsers(secrets)));
});

test('a script on PATH finds an interpreter that is not on PATH', async () => {
  const world = await owner({});
  const python = (name) => join(world.env.HOME, name, 'bin/python');
  world.sh(`cd user; for name in plain 'with space'; do /usr/bin/python3 -m venv --without-pip "$name"; done`);
  world.place('user/.local/bin/plain', `#!${python('plain')}\n`, 0o755);
  world.place('user/.local/bin/spaced', `#!/bin/sh\n'''exec' "${python('with space')}" "$0" "$@"\n' '''\n`, 0o755);
  onPath(world, '.local/bin');
  becomeOrdinaryUser(world);
  await expectReach(world, { plain: 'plain', spaced: 'spaced' });
});

test("a tool that is linked from its checkout has all of its code, and none of the checkout's .env files", async () => {
  const secrets = ['tool/.env', 'tool/apps/web/.env.local', 'tool/credentials.json'];
  const world = await owner({
    ...privately(secrets),
    'tool/package.json': '{}',
    'tool/cli.js': "#!/usr/bin/env node\nrequire('./credentials.js').load();\n",
    'tool/credentials.js': 'exports.load = () => {};\n',
  });
  world.sh('cd user; mkdir bin; ln -s ../tool/cli.js bin/tool');
  onPath(world, 'bin');
  becomeOrdinaryUser(world);
  await expectReach(world, { tool: 'tool' }, reads(inUsers(secrets)));
});

test.each([
  ['a checkout', 'git init -q app; git -C app commit -q --allow-empty -m Begin'],
  ['a SHA-256 checkout', 'git init -q --object-format=sha256 app; git -C app commit -q --allow-empty -m Begin'],
  ['a worktree', 'git -C first worktree add -q ../app'],
  ['a clone that borrows its objects', 'git clone -q --shared --origin first first app'],
])('a wake pulls from %s, and does not see the token of its remote', async (what, make) => {
  const world = await owner({});
  world.sh(`cd user; git init -q first; git -C first commit -q --allow-empty -m Begin; ${make}`);
  if (!what.includes('SHA')) world.sh('git -C user/app remote add fork https://me:PRIVATE@forge.test/app.git');
  await world.ok('workspace', 'add', join(world.env.HOME, 'app'));
  world.sh('cd user/app; echo More > more; git add more; git commit -qm More; git pack-refs --all');
  becomeOrdinaryUser(world);
  await expectReach(
    world,
    { pull: 'cd $SELFSAME_WORKSPACES/app; git pull; git log --oneline | grep More' },
    reads(inUsers(['app/.git/config', 'first/.git/config'])),
  );
});

test("an owner's check sees the script that it names, and a wake's watch does not see the file that it names", async () => {
  const world = await owner({ 'checks/done.sh': 'exit 0\n', 'Documents/tax.txt': 'PRIVATE\n' });
  await world.ok('directive', 'add', 'Finish', '--check', 'sh ~/checks/done.sh');
  becomeOrdinaryUser(world);
  await expectReach(world, {
    claim: 'selfsame directive claim OD-001 --evidence "It is done"',
    watch: `selfsame watch add "Look at the tax" --command 'cat ~/Documents/tax.txt > ${world.out}/watched'`,
  });
  await world.wake('');
  expect(await world.ok('directive', 'list')).toMatch(/OD-001.*(verified|done)/);
  expect(world.left('watched')).toBe('');
});

test('doctor names the file that a toolchain lacks, and the command that it gives works', async () => {
  const world = await owner({
    'bin/ruby': '#!/bin/sh\nexec sh "$HOME/odd place/ruby.sh"\n',
    'odd place/ruby.sh': 'echo 3.4\n',
  });
  onPath(world, 'bin');
  becomeOrdinaryUser(world);
  const [, list] = /ruby fails in a wake .*`selfsame config set sandbox\.read '(.*)'`/.exec(await world.ok('doctor'));
  expect(JSON.parse(list)).toEqual([join(world.env.HOME, 'odd place/ruby.sh')]);
  await world.ok('config', 'set', 'sandbox.read', list);
  expect(await world.ok('doctor')).toMatch(/a wake can run your node, ruby/);
});
