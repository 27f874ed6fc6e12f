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
