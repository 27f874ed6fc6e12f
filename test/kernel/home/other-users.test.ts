import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openHome, openMemory } from '../../../src/index.ts';
import { agent, World } from '../../support/world.ts';

const OWNER = '4321:4321';
const giveAway = (folder) => execFileSync('chown', ['-hR', OWNER, folder]);
const listing = (world) => world.sh('ls -lRA home user');

// Only root can give a folder to another user.
describe.runIf(process.getuid() === 0)("root in another user's", () => {
  test('home is refused on every surface, and writes nothing', async () => {
    const world = await agent();
    giveAway(world.home);
    const before = listing(world);
    const commands = [['status'], ['search', 'x'], ['task', 'ready'], ['send', 'x'], ['keeper', 'claim'], ['mcp']];
    for (const command of [...commands, ['init', '.', '--yes'], ['watchdog']])
      expect(await world.refused(...command), command[0]).toContain('belongs to the user #4321');
    expect(await world.json('wake')).toMatchObject({ hint: expect.stringContaining('sudo -iu') });
    expect(() => openHome(world.home)).toThrow('belongs to the user');
    expect(() => openMemory(world.home)).toThrow('belongs to the user');
    expect(listing(world)).toBe(before);
  });

  test("HOME makes no home, since its key would go among that user's", async () => {
    const world = new World();
    giveAway(world.env.HOME);
    expect(await world.refused('init', join(world.root, 'new'), '--yes')).toContain('XDG_STATE_HOME');
    expect(world.sh('ls -A . user')).not.toMatch(/new|\.local/);
  });
});
