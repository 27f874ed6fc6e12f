import { expect, test } from 'vitest';
import { seatbeltPrefix } from '../src/sandbox/seatbelt.ts';

// Seatbelt cannot run here. This pins what the library makes of a policy, so that an upgrade cannot drop a rule unseen.
async function profile(network) {
  const places = [
    { path: '/Users/me/state', access: 'hide' },
    { path: '/Users/me/state/desk', access: 'write' },
  ];
  const policy = { places, temporary: '/Users/me/state/tmp', needed: [], sockets: ['/private/tmp/own'], network };
  return (await seatbeltPrefix(policy))[2].replace(/\s+/g, ' ');
}

test("the profile hides, opens and connects what the policy says, and an unrestricted network opens no one's sockets", async () => {
  const open = await profile('unrestricted');
  expect(open).toMatch(/sandbox-exec .*\(deny default/);
  expect(open).toMatch(/\(deny file-read\* \(subpath "\/Users\/me\/state"\)/);
  expect(open).toMatch(/\(allow file-write\*[^;]*\(subpath "\/Users\/me\/state\/desk"\)/);
  expect(open).toContain('(remote unix-socket (subpath "/private/tmp/own"))');
  expect(open).toContain('(allow network-outbound (remote ip "*:*"))');
  expect(open).not.toContain('(allow network*)');
  expect(await profile('none')).not.toContain('(remote ip');
});

test("behind the wall, the profile opens only the proxy's port and the listed ones", async () => {
  const walled = await profile({
    proxy: '4000',
    direct: [
      { host: 'localhost', port: 5432 },
      { host: 'nas.lan', port: 80 },
    ],
  });
  expect(walled.match(/\((remote|local) ip [^)]*\)/g)).toEqual([
    '(remote ip "localhost:4000")',
    '(remote ip "localhost:5432")',
    '(local ip "*:5432")',
  ]);
});
