// run.sh has installed the working tree outside the checkout, in each of these ways.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packageRoot } from '../../src/base/system/package.ts';
import { ask, serve } from '../support/web.ts';
import { World } from '../support/world.ts';

describe.each([
  ['a tarball', 'packed'],
  ['a git URL', 'cloned'],
])('installed from %s', (_way, name) => {
  const project = join(process.env.SELFSAME_TEST_INSTALLS ?? '', name);
  const installed = join(project, 'node_modules/selfsame');

  /** A user whose every command is the installed one. */
  function user() {
    expect(process.env.SELFSAME_TEST_INSTALLS, 'Run `npm run test:real -- package`.').toBeTruthy();
    const world = new World({ tools: ['bwrap'] });
    // It is started in place of the checkout's Node and script, which follow it.
    world.wrapper = [
      world.place('installed', `#!/bin/sh\nshift 2\nexec '${project}/node_modules/.bin/selfsame' "$@"`, 0o755),
    ];
    return world;
  }

  test('it runs the demo, and has its completion and the licences of what is bundled', async () => {
    const world = user();
    const { code, text } = await world.run(['demo'], { env: { TMPDIR: world.out } });
    expect([code, text]).toEqual([0, expect.stringMatching(/claim is verified[\s\S]*held P-\w+: MEMORY\.md/)]);
    expect(await world.ok('completion', 'bash')).toContain('complete ');
    expect(readFileSync(join(installed, 'LICENSE'), 'utf8')).toContain('MIT License');
    const notices = readFileSync(join(installed, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
    for (const bundled of ['preact', 'uplot', 'd3-quadtree'])
      expect(notices).toMatch(new RegExp(`^${bundled} \\d[^=]*Copyright`, 'm'));
  });

  test('it runs a wake in the sandbox, and serves the dashboard', async () => {
    const world = user();
    await world.ok('init', world.home, '--yes', '--engine', 'command');
    const script = 'cat "$(command -v selfsame)" > shim.txt; selfsame letter Hello';
    world.set({ 'engine.command': ['sh', '-ec', script], 'sandbox.mode': 'required' });
    expect(await world.wake()).toMatchObject({ outcome: 'done', landed: ['shim.txt'] });
    expect(world.read('shim.txt')).toContain(installed);

    const { port, token, read } = await serve(world);
    const page = await ask(port, '/', { token });
    const parts = [...page.text.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, part]) => part);
    expect(parts).toContain('page.js');
    for (const part of parts) {
      const text = readFileSync(join(installed, 'dist/page', part), 'utf8');
      expect(await ask(port, `/${part}`, { token }), part).toMatchObject({ status: 200, text });
    }
    expect((await read('log')).text).toContain('Hello');
  });

  test('the example runs on it and type-checks against it, and the optional packages came too', async () => {
    const world = user();
    await world.ok('init', world.home, '--yes', '--engine', 'demo');
    world.wrapper = [];
    const run = (script) => world.sh(`cd '${project}'; ${script} 2>&1`);
    run('cp node_modules/selfsame/examples/own-engine.mts .');
    expect(run(`node own-engine.mts ${world.home}`).split('\n')).toEqual([
      'Landed working.md and memory/work/frost-dates.md, for $0.02.',
      'memory/work/frost-dates.md: The last frost is in mid-April',
    ]);
    expect(world.sh('cat home/ledger/*.jsonl')).toContain('my-loop ran in its own program, outside the sandbox');
    const tsc = `node ${packageRoot}/node_modules/.bin/tsc --noEmit --strict --module nodenext`;
    expect(run(`${tsc} --types node --typeRoots ${packageRoot}/node_modules/@types own-engine.mts || true`)).toBe('');
    const drivers = 'Promise.all([import("pg"), import("pg-boss")]).then((all) => console.log(all.length))';
    expect(run(`cd node_modules/selfsame; node -e '${drivers}'`)).toBe('2');
  });
});
