// After `connect`, the vendor's CLI as its owner starts it: no flag of ours, and no daemon.
import { execFile } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { install } from '../support/installation.ts';
import { say, tool, use } from '../support/model-server.ts';
import { modelServer, until, World } from '../support/world.ts';
import { vendor } from './claude-world.ts';
import { fullKernel } from './engine-worlds.ts';
import { programInTerminal } from './terminal.ts';

const CLIENTS = {
  claude: {
    args: ['-p'],
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'sk-dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    files: () => ({
      '.claude/CLAUDE.md': 'MY OWN RULE',
      '.claude/settings.json': '{\n\t"model": "claude-sonnet-4-6"\n}\n',
    }),
  },
  codex: {
    args: ['exec', '--skip-git-repo-check', '-'],
    env: () => ({}),
    files: (url) => ({
      '.codex/AGENTS.md': 'MY OWN RULE',
      '.codex/config.toml': `# Mine\nmodel = "gpt-5.5"\nmodel_provider = "mock"\n\n[model_providers.mock]\nname = "mock"\nbase_url = "${url}/v1"\n\n[features]\nplugins = false\napps = false\n\n[analytics]\nenabled = false\n`,
    }),
  },
};

async function connected(name, scripts, layout) {
  const world = new World({ tools: ['tmux', 'bwrap'] });
  const installation = layout && install(world, layout);
  const model = await modelServer(scripts);
  const { args, env, files } = CLIENTS[name];
  for (const [path, text] of Object.entries(files(model.url))) world.place(`user/${path}`, text);
  await world.ok('init', world.home, '--template', 'memory');
  await world.ok('connect', name);
  let count = 0;
  /** One conversation in a project's folder. Returns its requests. */
  const converse = async (project) => {
    const [cwd, id] = [join(world.root, project), `c${++count}`];
    mkdirSync(cwd, { recursive: true });
    const running = promisify(execFile)(vendor(name), args, { cwd, env: { ...world.env, ...env(model.url) } });
    running.child.stdin.end(`This is wake ${id}.`);
    await running;
    return model.wakes().find(([{ messages }]) => messages.includes(`This is wake ${id}.`));
  };
  const told = async (project) => {
    const [{ system, messages, tools, body }] = await converse(project);
    const described = (body.tools ?? []).map(({ description }) => description).join('\n');
    return {
      text: `${system}\n${messages}\n${described}`,
      tools: tools.map((each) => `${each.namespace} ${each.name}`).join(),
    };
  };
  return { world, model, converse, told, installation };
}

describe.each(Object.keys(CLIENTS))('the plain %s', (name) => {
  test("sends a full kernel and every open directive, and a project's only in that project", async () => {
    const { world, model, told } = await connected(name, []);
    const long = Array.from({ length: 900 }, (_, index) => `Rule ${index} holds.`).join('\n');
    const scoped = Array.from({ length: 450 }, (_, index) => `Shop rule ${index}.`).join('\n');
    mkdirSync(join(world.root, 'shop'));
    await world.ok('directive', 'add', '--standing', long);
    await world.ok('directive', 'add', '--standing', '--project', join(world.root, 'shop'), scoped);
    await world.ok('directive', 'add', 'A finished thing.');
    await world.ok('directive', 'close', 'OD-003');
    // By hand, with no command of ours between the edit and the conversation.
    world.write('MEMORY.md', fullKernel());

    const inShop = await told('shop/src');
    for (const part of [fullKernel(), long, scoped, 'MY OWN RULE']) expect(inShop.text).toContain(part);
    expect([inShop.text.includes('A finished thing.'), inShop.tools]).toEqual([
      false,
      expect.stringMatching(/selfsame.*remember/),
    ]);
    const elsewhere = await told('shopping');
    for (const part of [fullKernel(), long]) expect(elsewhere.text).toContain(part);
    expect(elsewhere.text).not.toContain('Shop rule');
    expect((await told('shop')).text).toContain(scoped);

    await world.ok('disconnect', name);
    for (const [path, text] of Object.entries(CLIENTS[name].files(model.url)))
      expect(readFileSync(join(world.env.HOME, path), 'utf8')).toBe(text);
    const after = await told('shop');
    expect([after.text.includes('MY OWN RULE'), after.tools.includes('remember')]).toEqual([true, false]);
    expect(after.text).not.toMatch(/Pin number|Rule 1 holds|Shop rule/);
    expect(existsSync(join(world.env.HOME, '.claude/rules'))).toBe(false);
  });

  test('keeps its memory through an upgrade of Node, and still starts once selfsame and its state are gone', async () => {
    const { world, told, installation } = await connected(name, [], 'nvm');
    await world.ok('directive', 'add', '--project', world.out, 'Use pnpm.');
    installation.upgradeNode();
    expect(await told('out')).toEqual({
      text: expect.stringContaining('Use pnpm.'),
      tools: expect.stringContaining('remember'),
    });
    installation.removeSelfsame();
    const without = { text: expect.stringContaining('MY OWN RULE'), tools: expect.not.stringContaining('remember') };
    expect(await told('out')).toEqual(without);
    rmSync(join(world.env.HOME, '.local/state/selfsame'), { recursive: true });
    expect(await told('out')).toEqual(without);
  });

  test('saves notes from several conversations at once, and its suggestion waits for the owner', async () => {
    const topics = ['ferns', 'invoices', 'backups'];
    const committed = [];
    const scripts = topics.map((topic) => [
      tool('remember', { name: topic, description: `All about ${topic}`, body: `The ${topic} matter.` }),
      () => committed.push(world.git('ls-tree', '--name-only', 'HEAD', `memory/work/${topic}.md`)) && say('Done.'),
    ]);
    const suggestion = [tool('directive_suggest', { text: 'Always answer in French.' }), say('Done.')];
    const { world, converse, told } = await connected(name, [...scripts, suggestion]);
    await Promise.all(topics.map((topic) => converse(topic)));
    expect(committed.sort()).toEqual(topics.map((topic) => `memory/work/${topic}.md`).sort());
    world.expectSound();

    const [, { messages }] = await converse('ferns');
    const [id] = /S-[0-9a-f]{6}/.exec(messages);
    expect((await told('ferns')).text).not.toContain('French');
    await world.ok('directive', 'confirm', id);
    expect((await told('ferns')).text).toContain('Always answer in French.');
    expect(await world.json('status')).toMatchObject({ nextWakeAt: null, connected: [name], problems: [] });
  });
});

test("Claude Code's subagents get a project's directives too", async () => {
  const delegate = use('Agent', {
    description: 'Look',
    prompt: 'This is wake sub.',
    subagent_type: 'general-purpose',
    run_in_background: false,
  });
  const { world, model, converse } = await connected('claude', [[delegate, say('Done.')], [say('Done.')]]);
  await world.ok('directive', 'add', '--project', world.out, 'Use pnpm.');
  await converse('out');
  expect(model.wakes()[1][0].messages).toMatch(/This is wake sub[\s\S]*Use pnpm|Use pnpm[\s\S]*This is wake sub/);
});

test("Codex's own interface, which keeps one server for a folder, gets what has changed in its next conversation", async () => {
  const { world, model } = await connected('codex', []);
  await world.ok('directive', 'add', '--project', world.out, 'An old rule.');
  const config = join(world.env.HOME, '.codex/config.toml');
  appendFileSync(
    config,
    `\n[projects."${world.out}"]\ntrust_level = "trusted"\n[notice.model_migrations]\n"gpt-5.5" = "gpt-6-sol"\n`,
  );
  // It leaves a server of its own running, so it gets a process namespace that ends with the terminal.
  const contained = [
    'bwrap',
    '--dev-bind',
    '/',
    '/',
    '--proc',
    '/proc',
    '--unshare-pid',
    '--die-with-parent',
    '--chdir',
    world.out,
  ];
  const terminal = programInTerminal(world, [...contained, vendor('codex')]);
  const converse = async (id) => {
    await terminal.type(`This is wake ${id}.`);
    const asked = () => model.wakes().find(([{ messages }]) => messages.includes(`wake ${id}.`));
    // While it sets a conversation up, it keeps what is typed and drops Enter.
    const pressing = setInterval(() => asked() || terminal.tmux('send-keys', 'Enter'), 1000);
    const [{ body }] = await until(asked).finally(() => clearInterval(pressing));
    await terminal.shows('There is no script');
    return JSON.stringify(body)
      .match(/An old rule|A new rule|A new kernel/g)
      .sort();
  };
  await terminal.shows('5.5');
  expect(await converse('one')).toEqual(['An old rule']);
  await world.ok('directive', 'cancel', 'OD-001');
  await world.ok('directive', 'add', '--project', world.out, 'A new rule.');
  world.write('MEMORY.md', 'A new kernel\n');
  await until(() => readFileSync(join(world.env.HOME, '.codex/AGENTS.md'), 'utf8').includes('A new kernel'));
  await terminal.type('/new');
  await until(() => !terminal.screen().includes('/new'));
  expect(await converse('two')).toEqual(['A new kernel', 'A new rule']);
});
