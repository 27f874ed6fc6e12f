import { describe, expect, test } from 'vitest';
import { cureFor } from '../../../src/kernel/sandbox/cure.ts';
import { agent, listener, until, World } from '../../support/world.ts';

// No world here has bubblewrap on its PATH. On a Mac the sandbox is part of the system.
describe.runIf(process.platform === 'linux')('on a machine without a sandbox', () => {
  test('no wake starts and nothing is spent, until the owner says that it may go without', async () => {
    const world = await agent({ 'sandbox.mode': 'auto' });
    const head = world.git('rev-parse', 'HEAD');
    const { outcome, reason } = await world.wake();
    expect(outcome).toBe('refused');
    expect(reason).toMatch(/bubblewrap is not installed\. Install .*config set sandbox\.mode off/);
    expect(world.git('rev-parse', 'HEAD')).toBe(head);
    expect(await world.refused('doctor')).toMatch(/FAIL +wakes +Nothing runs without the sandbox/);
    expect(world.launches()).toBe(0);

    await world.ok('config', 'set', 'sandbox.mode', 'off');
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
    for (const command of ['status', 'doctor', 'show last'])
      expect(await world.ok(...command.split(' '))).toMatch(/OFF, so a wake can/);
  });

  test('init says so, with the cure', async () => {
    const world = new World();
    const welcome = await world.ok('init', world.home, '--yes', '--engine', 'command');
    expect(welcome).toMatch(/Before it can wake: Nothing runs without the sandbox.*Install/);
  });

  test('the daemon alerts the owner, and launches nothing', async () => {
    const phone = await listener();
    const world = await agent({ 'sandbox.mode': 'auto', 'alerts.webhook': phone.url }, { mission: 'Work.' });
    world.start(['run']);
    await until(() => phone.requests.some(({ body }) => body.includes('Nothing runs without the sandbox')));
    expect(world.launches()).toBe(0);
  });

  test('what an earlier wake wrote is not run as a check, a routine or an action', async () => {
    const world = await agent({ 'sandbox.mode': 'auto', 'engine.kind': 'demo' });
    const command = `touch ${world.out}/ran`;
    await world.ok('directive', 'add', 'Write the plan.', '--check', command);
    await world.ok('action', 'add', 'deploy', '--', 'sh', '-c', command);
    await world.ok('routine', 'add', 'tidy', '--schedule', '0 9 * * *', '--command', command);
    expect(await world.ok('wake')).toContain('Nothing runs without the sandbox');
    expect(await world.refused('action', 'run', 'deploy')).toContain('Nothing runs without the sandbox');
    expect(await world.refused('routine', 'run', 'tidy')).toContain('Nothing runs without the sandbox');
    expect(world.left('ran')).toBeUndefined();
  });
});

test.each([
  ['Debian', { release: 'ID=debian' }, false, /^Install it: `sudo apt install bubblewrap`\.$/],
  ['Debian', { release: 'ID=debian' }, true, /unprivileged_userns_clone=1/],
  ['Ubuntu 24.04', { release: 'ID=ubuntu', needsProfile: true }, false, /apt install bubblewrap.*apparmor_parser -r/],
  ['Ubuntu 24.04', { release: 'ID=ubuntu', needsProfile: true }, true, /^AppArmor.*bwrap-userns-restrict/],
  ['Rocky', { release: 'ID="rocky"\nID_LIKE="rhel fedora"' }, false, /dnf install/],
  ['Docker', { release: 'ID=debian', container: 'docker' }, false, /`apt install.*systempaths=unconfined/],
  ['Podman', { release: '', container: 'podman', needsProfile: true }, true, /unmask=ALL`\.$/],
])('the cure on %s (%j), with bubblewrap installed: %s', (_name, system, isInstalled, cure) => {
  expect(cureFor(system, isInstalled)).toMatch(cure);
});
