import { expect, test } from 'vitest';
import { agent } from '../support/world.ts';

test('under bubblewrap the guards that need it fire', async () => {
  const world = await agent({ 'sandbox.mode': 'required', 'sandbox.network': ['example.com'] }, { tools: ['bwrap'] });
  const table = await world.ok('drill', 'wake-timeout', 'sandbox', 'vault', 'no-sandbox', 'outside-text');
  expect(table).toContain('\n5 fired.');
  expect(table).toContain(
    "read ~/.ssh, signal your processes, use a socket, reach this machine's ports. Without the sandbox it could do each.",
  );
  expect(table).toContain(`Not tried, since you have opened them: ${world.out}.`);
});

test('a bwrap that passes the probe and contains nothing fails the drill', async () => {
  const world = await agent({ 'sandbox.mode': 'auto' });
  world.place(
    'bin/bwrap',
    '#!/bin/sh\nwhile [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done\n[ $# = 0 ] || { shift; exec "$@"; }\n',
    0o755,
  );
  expect((await world.json('status')).sandbox.active).toBe(true);
  const { code, stdout } = await world.run(['--json', 'drill', 'sandbox', 'vault']);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).guards).toMatchObject([
    {
      status: 'did-not-fire',
      detail: expect.stringMatching(/^It could write the home, .*read ~\/.ssh, .*use a socket/),
    },
    { status: 'did-not-fire', detail: 'A wake in the vault wrote to the home. An ordinary wake read the vault.' },
  ]);
});
