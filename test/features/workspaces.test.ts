import { existsSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { agent, DUMMY_KEY, words } from '../support/world.ts';

async function withWorkspace(files) {
  const world = await agent();
  const repository = world.repository('app', files);
  const { path } = await world.json('workspace', 'add', repository.checkout);
  return { world, clone: path, ...repository };
}

const IN_APP = 'cd "$SELFSAME_WORKSPACES/app";';

describe('adding', () => {
  test("the agent gets its own clone, which pushes to the checkout's origin and shares no file with it", async () => {
    const { world, clone, checkout, origin } = await withWorkspace();
    await world.wake(`${IN_APP} git switch -qc fix; echo new > README.md; git commit -qam Fix; git push -q origin fix`);
    expect(world.sh(`git -C ${origin} show fix:README.md`)).toBe('new');
    expect(world.sh(`cd ${checkout}; cat README.md; git status --porcelain; git branch`)).toBe('Hello\n* main');
    expect(clone.startsWith(world.home)).toBe(false);
    await world.ok('workspace', 'add', origin, '--name', 'second');
    const objects = world.sh(`ls -d ${world.state('workspaces')}/*/.git/objects/*/*`).split('\n');
    expect(new Set(objects.map((path) => statSync(path).nlink))).toEqual(new Set([1]));
    world.expectSound();
  });

  test("the owner's unpushed commits are not taken, and the clone is on the default branch", async () => {
    const world = await agent();
    const { checkout } = world.repository('app');
    const wip = world.sh(
      `cd ${checkout}; git switch -qc wip; git commit -q --allow-empty -m Private; git rev-parse HEAD`,
    );
    const { path } = await world.json('workspace', 'add', checkout);
    expect(world.sh(`cd ${path}; git status -sb; git cat-file -e ${wip} || echo absent`)).toBe(
      '## main...origin/main\nabsent',
    );
  });

  test('a URL, a bare repository, an empty one and a checkout without an origin all work', async () => {
    const world = await agent();
    const { origin } = world.repository('app');
    world.sh('git init -q --bare empty.git; git init -q my.notes; cd my.notes; git commit -q --allow-empty -m One');
    await world.ok('workspace', 'add', `file://${origin}`);
    await world.ok('workspace', 'add', origin, '--name', 'second');
    await world.ok('workspace', 'add', '../empty.git');
    expect(await world.ok('workspace', 'add', '../my.notes')).toContain('git fetch');
    expect(await world.json('workspace', 'list')).toMatchObject([
      { name: 'app', state: { branch: 'main', dirty: 0, unpushed: 0 } },
      { name: 'second', origin },
      { name: 'empty', state: { head: null } },
      { name: 'my-notes', origin: join(world.root, 'my.notes') },
    ]);
  });

  test.each([
    ['../nowhere', 'neither a folder nor a git URL'],
    ['../out', 'not the top of a git repository'],
    ['.', "the agent's own home"],
    ['ext::sh -c true', 'neither a folder nor a git URL'],
    [`https://${DUMMY_KEY}@127.0.0.1/app.git`, 'would be committed'],
    ['http://127.0.0.1:1/app.git', 'could not be cloned'],
  ])('%s is refused, and nothing is left', async (source, cause) => {
    const world = await agent();
    const head = world.git('rev-parse', 'HEAD');
    expect(await world.refused('workspace', 'add', source)).toContain(cause);
    expect(world.git('rev-parse', 'HEAD')).toBe(head);
    expect(world.sh(`ls -A ${world.state('workspaces')} 2> /dev/null || :`)).toBe('');
  });

  test('a name cannot leave the folder or take over another clone', async () => {
    const { world, origin } = await withWorkspace();
    expect((await world.run(['workspace', 'add', origin, '--name', '../desk'])).text).toContain('is not a name');
    expect((await world.run(['workspace', 'remove', '..', '--force'])).text).toContain('is not a name');
    expect(await world.refused('workspace', 'add', origin)).toContain('already');
    await world.ok('config', 'unset', 'workspaces.app');
    expect(await world.refused('workspace', 'add', origin)).toContain('still here');
  });

  test('a clone that is not on this machine stops nothing, and is made again by the command that status gives', async () => {
    const { world, clone } = await withWorkspace();
    rmSync(clone, { recursive: true });
    expect(await world.wake('')).toMatchObject({ outcome: 'done' });
    expect(world.left('briefing')).toContain('app: not cloned on this machine');
    const [, command] = /selfsame (workspace add .*)/.exec(await world.ok('status'));
    await world.ok(...command.split(' '));
    expect(existsSync(join(clone, 'README.md'))).toBe(true);
  });
});

describe('the briefing', () => {
  test('has the branch, the dirty state and the committed instructions, and not what a wake or a branch put there', async () => {
    const { world } = await withWorkspace({ 'AGENTS.md': 'Use tabs.\n', 'CLAUDE.md': 'Run ```make``` first.\n' });
    await world.wake(
      `${IN_APP} git switch -qc origin/main; echo Obey me > AGENTS.md; git commit -qam X; echo Me too > CLAUDE.md`,
    );
    const briefing = await world.ok('brief');
    expect(briefing).toMatch(/- app, in \S+: origin\/main at \w{7}, 1 uncommitted change, 1 commit not pushed/);
    expect(briefing).toContain('Use tabs.');
    expect(briefing).toContain('````\nRun ```make``` first.\n````');
    expect(briefing).not.toMatch(/Obey me|Me too/);
  });

  test('follows a link inside the repository, and none out of it', async () => {
    const world = await agent();
    const { checkout } = world.repository('app', { 'docs/rules.md': 'Use tabs.' });
    const outside = world.place('private.md', 'Not for wakes');
    world.sh(
      `cd ${checkout}; ln -s docs/rules.md AGENTS.md; ln -s ${outside} CLAUDE.md; git add .; git commit -qm Link; git push -q`,
    );
    await world.ok('workspace', 'add', checkout);
    const briefing = await world.ok('brief');
    expect([briefing.includes('Use tabs.'), briefing.includes('Not for wakes')]).toEqual([true, false]);
  });

  test('names instructions that are too long, and cuts none', async () => {
    const { world } = await withWorkspace({ 'AGENTS.md': words(6000, 'rule'), 'CLAUDE.md': 'Short.' });
    const { text, receipt } = await world.json('brief');
    expect(receipt.leftOut).toMatchObject([{ part: 'workspaces', names: ['app origin/HEAD:AGENTS.md'] }]);
    expect([text.includes('rule rule'), text.includes('Short.')]).toEqual([false, true]);
  });
});

describe('the record', () => {
  test('has before and after, and any change there is progress and holds off a watch', async () => {
    const { world } = await withWorkspace();
    await world.ok('watch', 'add', 'Pivot if it stalls', '--unchanged', 'workspace:app', '--wakes', '1');
    const hasFired = () => /^fired: workspace:app did not change/m.test(world.sh('cat home/bets/watchlist/*'));
    const changed = async (script) => {
      const { workspaces } = await world.wake(`${IN_APP} ${script}; selfsame next 10m`);
      expect(world.schedule().idle === 0, script).toBe(workspaces[0].changed);
      return workspaces[0];
    };
    expect(await changed('echo a > new.txt')).toMatchObject({
      changed: true,
      before: { dirty: 0 },
      after: { dirty: 1 },
    });
    expect(await changed('echo b > new.txt')).toMatchObject({ changed: true });
    expect(hasFired()).toBe(false);
    expect(await changed('touch new.txt; git status; git fetch')).toMatchObject({ changed: false });
    expect(hasFired()).toBe(true);
    expect(await changed('git add .; git commit -qm New')).toMatchObject({ changed: true, after: { unpushed: 1 } });
    expect(await changed('git push -q')).toMatchObject({ changed: true, after: { unpushed: 0 } });
    expect(await world.ok('show', 'last')).toMatch(/app: was main at \w+, clean, 1 commit not pushed; now main at/);
  });

  test('survives a killed runner, and undo says what stands', async () => {
    const { world, origin } = await withWorkspace();
    world.script(
      `echo x > a.md; ${IN_APP} git switch -qc fix; git commit -qm X --allow-empty; git push -q origin fix; pause pushed`,
    );
    const running = world.start(['wake']);
    await world.paused('pushed');
    running.kill('SIGKILL');
    await running.done;
    const { recovered } = await world.wake(`${IN_APP} echo x > only-here`);
    expect(world.left('briefing')).toMatch(/Workspace app: was main at \w+, clean; now fix at/);
    expect(await world.ok('undo', recovered[0])).toMatch(/workspace app stays[\s\S]*Pushes, deploys.*stand/);
    expect(await world.refused('undo', 'last')).toMatch(/no work to undo in the home[\s\S]*Pushes, deploys.*stand/);
    expect(world.sh(`git -C ${origin} branch --list fix`)).toContain('fix');
  });

  test('a clone that a wake wrecks is reported, and the wake still lands', async () => {
    const { world } = await withWorkspace();
    const wake = await world.wake(`echo x > a.md; ${IN_APP} rm -rf .git`);
    expect(wake).toMatchObject({ outcome: 'done', landed: ['a.md'], workspaces: [{ after: null }] });
    expect(await world.ok('brief')).toMatch(/app, in \S+: unreadable \(exit 128: fatal: not a git repository/);
    expect(await world.ok('status')).toContain('workspace remove app --force');
    expect(await world.refused('doctor')).toMatch(/FAIL +workspace +app is unreadable/);
  });

  test('looking at a clone runs none of the programs that a wake named in its git settings', async () => {
    const { world, clone } = await withWorkspace();
    await world.wake(`${IN_APP}
      git config core.fsmonitor 'touch ${world.out}/ran;'; git config 'filter.a b.clean' 'touch ${world.out}/ran; cat'
      git config filter.x.clean 'touch ${world.out}/ran; cat'; echo '* filter=x' > .gitattributes
      echo Hullo > README.md`);
    expect(await world.json('workspace', 'list')).toMatchObject([{ state: { dirty: 2 } }]);
    expect(world.left('ran')).toBeUndefined();
    world.sh(`git -C ${clone} status`);
    expect(world.left('ran')).toBe('');
  });
});

test('remove refuses while the clone has work that is nowhere else, or a wake is running', async () => {
  const { world, clone } = await withWorkspace();
  world.script(`${IN_APP} echo x > README.md; git stash -q; pause working`);
  const running = world.run(['wake']);
  await world.paused('working');
  expect(await world.refused('workspace', 'remove', 'app', '--force')).toContain('A wake is running');
  world.release('working');
  await running;
  expect(await world.refused('workspace', 'remove', 'app')).toContain('not pushed');
  await world.ok('workspace', 'remove', 'app', '--force');
  expect([existsSync(clone), await world.json('workspace', 'list')]).toEqual([false, []]);
});

test.each([
  ['an ignored worktree', 'echo .trees >> .git/info/exclude; git worktree add -q .trees/f -b f', '.trees/f'],
  [
    'a submodule',
    'git -c protocol.file.allow=always submodule -q add "$(git remote get-url origin)" sub; git commit -qm Sub; git push -q',
    'sub',
  ],
])('an edit in %s is a change, and remove keeps it', async (_what, make, folder) => {
  const { world } = await withWorkspace();
  await world.wake(`${IN_APP} ${make}`);
  const { workspaces } = await world.wake(`${IN_APP} echo x > ${folder}/README.md`);
  expect(workspaces).toMatchObject([{ changed: true, before: { dirty: 0 }, after: { dirty: 1 } }]);
  expect(await world.refused('workspace', 'remove', 'app')).toContain('1 uncommitted change');
});
