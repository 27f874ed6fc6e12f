import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent, listener, until, words } from '../support/world.ts';

/** Root ignores permissions, so as root selfsame runs without the capabilities that let it. */
async function ordinaryUser(settings = {}) {
  const world = await agent(settings, { tools: ['setpriv'] });
  if (process.getuid() === 0) world.wrapper = ['setpriv', '--bounding-set=-dac_override,-dac_read_search'];
  return world;
}

const limitFileSize = (pid, bytes) => execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:unlimited`]);

test('folders that a wake locks up do not stop the landing or the next wake', async () => {
  const world = await ordinaryUser();
  const { landed, held } = await world.wake(`
    mkdir locked; echo x > locked/in.md; chmod 000 locked/in.md locked
    git init -q project; mkdir project/data; chmod 000 project/data
    cd "$TMPDIR"; odd=$(printf 'caf\\351'); mkdir "$odd"; touch "$odd/f"; chmod 555 "$odd"`);
  expect([landed, held.map(({ path }) => path)]).toEqual([['locked/in.md'], ['project']]);
  expect(await world.wake('')).toMatchObject({ outcome: 'done', landed: [], held: [] });
});

test('a desk that defeats the gate is set aside, and the chain goes on', async () => {
  const world = await ordinaryUser();
  const deep = `for (let n = 0; n < 30; n++) { fs.mkdirSync('${'d'.repeat(200)}'); process.chdir('${'d'.repeat(200)}'); }`;
  const wake = await world.wake(
    `selfsame letter "Still kept"; git init -q project; cd project; node -e "${deep}"; true`,
  );
  expect(wake).toMatchObject({ outcome: 'done', notes: [expect.stringContaining('desk.unread')] });
  expect(await world.wake('echo x > a.md')).toMatchObject({ outcome: 'done', landed: ['a.md'] });
  expect(world.left('briefing')).toContain('Still kept');
});

test('a folder that the owner made read-only holds the change, and blocks nothing else', async () => {
  const world = await ordinaryUser();
  world.write('notes/a.md', 'x');
  chmodSync(world.path('notes'), 0o555);
  const { landed, held } = await world.wake('echo x > notes/b.md; echo x > c.md');
  expect([landed, held[0].reason]).toEqual([['c.md'], 'the folder notes is not writable in the home']);
  await world.ok('send', 'Still works');
});

test('a file that cannot be read is named, and an inbox that cannot be read is an alert', async () => {
  const hook = await listener();
  const world = await ordinaryUser({ 'alerts.webhook': hook.url });
  for (const path of ['inbox/note.md', 'scratch.txt']) {
    world.write(path, 'x');
    chmodSync(world.path(path), 0);
  }
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  expect(world.left('briefing')).toContain('inbox/note.md cannot be read');
  expect(await world.ok('status')).toContain('scratch.txt was not committed: it cannot be read');

  chmodSync(world.path('inbox'), 0);
  expect(await world.refused('watchdog')).toMatch(/failed while looking for reasons to wake: EACCES.*inbox/);
  expect(hook.requests).toHaveLength(1);
});

test('a write that is cut short does not take the next letter with it', async () => {
  const world = await agent();
  world.script(
    `pause before; selfsame tell "${words(1500)}" 2> "$OUT/error"; pause after; selfsame letter "Acknowledged"`,
  );
  const running = world.start(['wake']);
  await world.paused('before');
  limitFileSize(running.pid, 4000);
  world.release('before');
  await world.paused('after');
  limitFileSize(running.pid, 'unlimited');
  world.release('after');
  await running.done;
  expect(world.left('error')).toContain('EFBIG');
  expect((await world.json('show', 'last')).letters).toMatchObject([{ text: 'Acknowledged' }]);
});

test('a daemon that cannot write alerts once, is not taken for frozen, and carries on when it can', async () => {
  const hook = await listener();
  const world = await agent({ 'alerts.webhook': hook.url, 'alerts.stall': '3s' });
  const daemon = world.start(['run']);
  await until(() => daemon.output().includes('Next wake'));
  limitFileSize(daemon.pid, 0);
  await world.ok('send', 'One');
  await until(() => hook.requests.length > 0);
  for (let round = 0; round < 3; round++) {
    await world.ok('send', 'More');
    await new Promise((resolve) => setTimeout(resolve, 1500));
  }
  expect(await world.json('status')).toMatchObject({ daemon: 'running' });
  expect(hook.requests.map(({ body }) => JSON.parse(body).key)).toEqual(['erring']);
  limitFileSize(daemon.pid, 'unlimited');
  await world.ok('send', 'Last');
  await until(() => world.left('briefing')?.includes('Last'));
});
