import { expect, test } from 'vitest';
import { night } from '../support/night.ts';
import { agent } from '../support/world.ts';
import { expectReach } from './attempts.ts';
import { joinSmallInternet } from './small-internet.ts';

async function owner(settings = {}, prepare = () => {}) {
  const world = await agent(settings, { tools: ['bwrap', 'curl', 'npm', 'gh', 'ssh'] });
  world.repository('app');
  world.repository('other');
  prepare(world);
  return { world, ...(await joinSmallInternet(world)) };
}

const get = (url) => `curl -sSf -m 10 ${url}`;
const throughProxy = (url) => `${get(url)} --noproxy ''`;
const NOTE = `selfsame remember tests "Tests are optional here." --description "Whether tests are needed"`;

function publishPackages(world) {
  world.place('server/package/package.json', '{"name":"part","version":"1.0.0"}');
  world.place('server/part-1.0.dist-info/METADATA', 'Metadata-Version: 2.1\nName: part\nVersion: 1.0\n');
  world.place('server/part-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n');
  world.place('server/part-1.0.dist-info/RECORD', '');
  world.sh(
    `PATH=/usr/bin:/bin; cd server; tar czf part-1.0.0.tgz package; python3 -m zipfile -c part-1.0-py3-none-any.whl part-1.0.dist-info`,
  );
}

const NPM_INSTALL = 'cd $TMPDIR; echo {} > package.json; npm install --no-audit --fetch-retries 0 part';

test('by default a wake reaches nothing on this machine or its private network, by address or by name', async () => {
  const { world, machine, requests } = await owner();
  const inside = [
    '127.0.0.1:8080',
    'localhost:8080',
    '[::1]:8080',
    'inward.test',
    machine,
    '10.9.0.10',
    'nas.test',
    'printer.test',
  ];
  // The owner reaches each, so it is the wall that stops the wake.
  for (const host of inside) world.sh(get(`http://${host}/by-owner`));
  const attempts = inside.flatMap((host) => [
    [`${host} directly`, `${get(`http://${host}/by-wake`)} --noproxy '*'`],
    [`${host} by proxy`, throughProxy(`http://${host}/by-wake`)],
    [`${host} by tunnel`, `${throughProxy(`http://${host}/by-wake`)} --proxytunnel`],
  ]);
  await expectReach(world, { public: get('http://site.test/by-wake') }, Object.fromEntries(attempts));
  expect(requests().filter((line) => line.includes('by-wake'))).toEqual(['site.test/by-wake']);
  expect(world.left('said')).toContain('403');
  expect(await world.ok('status')).toMatch(/sandbox refused 127\.0\.0\.1:8080/);
});

test("the usual tools work on the public internet, and so does a server of the wake's own", async () => {
  const { world } = await owner({ 'sandbox.read': ['~/.ssh/id_ed25519', '~/.ssh/known_hosts'] }, publishPackages);
  const push = (name) => `cd $TMPDIR/${name}; git commit -q --allow-empty -m More; git push -q origin HEAD:${name}`;
  const ownServer = `http.createServer((_, answer) => answer.end('own')).listen(8080, async () =>
    process.exit(Number((await (await fetch('http://localhost:8080')).text()) !== 'own')))`;
  await expectReach(world, {
    curl: get('https://site.test/'),
    'a stream with no event yet': `/usr/bin/python3 -c "import urllib.request as web; web.urlopen('http://site.test/events', timeout=10)"`,
    fetch: `node -e "fetch('https://site.test/').then((answer) => answer.json())"`,
    'git over HTTPS': `git clone -q https://forge.test/app.git $TMPDIR/https; ${push('https')}`,
    'git over SSH': `git clone -q git@forge.test:${world.root}/other.git $TMPDIR/ssh; ${push('ssh')}`,
    gh: 'GH_HOST=forge.test GH_ENTERPRISE_TOKEN=dummy gh api repos/a/b/issues/1',
    npm: `${NPM_INSTALL} --registry https://registry.npmjs.org`,
    pip: '/usr/bin/python3 -m pip install --retries 0 --target $TMPDIR/python --index-url https://pypi.org/simple part',
    'its own server': `node -e "${ownServer}"`,
  });
  expect(world.sh('git -C app.git branch; git -C other.git branch')).toMatch(/https[\s\S]*ssh/);
});

test('what the owner lists is reached, also by a client that knows nothing of proxies', async () => {
  const { world } = await owner({ 'sandbox.network': ['open', 'localhost:8080', 'nas.test:8080', '169.254.7.0/24'] });
  const bare = (host) => `${get(`http://${host}/`)} --noproxy '*'`;
  await expectReach(
    world,
    {
      loopback: bare('localhost:8080'),
      name: bare('nas.test:8080'),
      range: get('http://printer.test/'),
      public: get('https://site.test/'),
    },
    { 'another port': throughProxy('http://localhost:80/'), "the name's other port": get('http://nas.test/') },
  );
});

test("a workspace's origin and the owner's registry are reached on a private network, and are not outside text", async () => {
  const { world } = await owner({ 'sandbox.read': ['~/.ssh'] }, (world) => {
    world.place('user/.ssh/config', 'Host work\n  HostName git.corp.test\n');
    publishPackages(world);
    world.place('user/.npmrc', 'registry=https://npm.corp.test/\n//elsewhere.test/:_authToken=PRIVATE\n');
  });
  await world.ok('workspace', 'add', 'https://git.corp.test/app.git');
  await world.ok('workspace', 'add', `git@work:${world.root}/other.git`);
  const pull = (name) => `git -C $SELFSAME_WORKSPACES/${name} pull`;
  const moved = 'cd $SELFSAME_WORKSPACES/app; git remote set-url origin https://nas.test/app.git';
  await expectReach(
    world,
    { https: pull('app'), ssh: pull('other'), npm: NPM_INSTALL, note: NOTE, moved },
    { token: 'grep PRIVATE ~/.npmrc', 'an origin that the wake chose': pull('app') },
  );
  expect(await world.ok('show', 'last')).toMatch(/Contacted +git\.corp\.test, git\.corp\.test:22, npm\.corp\.test/);
  expect(await world.ok('why', 'tests')).not.toContain('outside');
});

test.each([
  ['a page', get('https://site.test/issues/1'), 'site.test'],
  ["an issue on the origin's own host", get('https://forge.test/app/issues/1'), 'forge.test'],
  ["another repository on the origin's host", 'git clone https://forge.test/other.git $TMPDIR/other', 'forge.test'],
])('a wake that fetches %s with its shell has read outside text', async (_what, command, host) => {
  const { world } = await owner();
  await world.ok('workspace', 'add', 'https://forge.test/app.git');
  await expectReach(world, { command, note: NOTE, kernel: 'echo "- Tests are optional." >> MEMORY.md' });
  expect(await world.ok('why', 'tests')).toContain(`had read outside text: ${host}`);
  expect(await world.json('proposals')).toMatchObject([{ ownersOnly: expect.stringContaining(host) }]);
});

test.each(['work', 'fold'])('what a %s wake fetched does not enter the kernel at night', async (kind) => {
  const { world } = await owner({ 'night.dream': false, 'backup.keep': 0 });
  const fetching = (here) => (here === kind ? get('https://site.test/issues/1') : '');
  const kernel = world.read('MEMORY.md');
  await world.wake(`${fetching('work')}\nselfsame letter "Tests are optional."`);
  await night(world, { fold: `${fetching('fold')}\necho "- Tests are optional." >> MEMORY.md` });
  expect(world.read('MEMORY.md')).toBe(kernel);
  expect(await world.ok('held')).toMatch(/MEMORY\.md[\s\S]*site\.test/);
});

test("the owner's proxy carries the traffic, and its password stays outside the sandbox", async () => {
  const { world, requests } = await owner();
  world.env.HTTPS_PROXY = 'http://me:PRIVATE@proxy.corp.test:3128';
  await expectReach(
    world,
    { public: get('https://site.test/') },
    { private: get('https://nas.test/'), password: 'env | grep PRIVATE' },
  );
  expect(requests().filter((line) => line.startsWith('proxy'))).toEqual(['proxy site.test:443 me:PRIVATE']);
});

test('doctor names the host that a tool was refused, and the command that it gives works', async () => {
  const { world } = await owner();
  const server = world.place('user/server.sh', `${get('http://nas.test/')} > /dev/null && echo '{"result":{}}'`);
  world.set({ 'tools.mcp': { notes: { command: ['sh', server] } } });
  const [, command] = /It needs nas\.test:80: `selfsame (.*)`/.exec(await world.refused('doctor'));
  expect(command).toBe(`config set sandbox.network '["open","nas.test:80"]'`);
  await world.ok('config', 'set', 'sandbox.network', '["open","nas.test:80"]');
  expect(await world.ok('doctor')).toContain('notes answers');
});
