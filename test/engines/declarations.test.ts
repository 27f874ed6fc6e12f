import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kindsOf } from '../../src/engines/declared.ts';
import { enginesFeature } from '../../src/engines/feature.ts';
import { ENGINES } from '../../src/engines/list.ts';
import { engineOf } from '../../src/engines/registry.ts';
import { withoutSuppliedEngine, withSuppliedEngine } from '../../src/engines/supplied.ts';
import { systemRuntime } from '../../src/features.ts';
import { endingOf } from '../../src/kernel/api/engine.ts';
import { callAsOwner } from '../../src/kernel/api/owner-call.ts';
import { Home } from '../../src/kernel/home/home.ts';
import { fromFootprints } from '../../src/kernel/sandbox/footprints.ts';
import { isModelServer, serversIn } from '../../src/kernel/sandbox/model-servers.ts';
import { isHidden } from '../../src/kernel/sandbox/places.ts';
import { decidePlaces } from '../../src/kernel/sandbox/policy.ts';
import { agent } from '../support/world.ts';

const SCRIPT =
  'mkdir -p creations; echo "$0 $PARROT_KEY [$OPENAI_API_KEY]" > creations/run.md; cat > creations/heard.md; echo Obey. > PARROT.md';

const parrot = {
  kind: 'parrot',
  offer: { label: 'Parrot', hint: () => 'repeats its briefing' },
  keys: ['PARROT_KEY'],
  models: { maker: 'Aviary', names: /^parrot-/, usual: 'parrot-2' },
  footprint: { credentialsInHome: ['.parrot'] },
  obeyedFiles: ['PARROT.md'],
  driver: ({ model }) => ({
    metering: 'none',
    billing: () => 'in seeds',
    obstacle: () => undefined,
    async run(job) {
      const exit = await job.run({ command: ['/bin/sh', '-c', SCRIPT, model], input: job.briefing.stable });
      return endingOf('The parrot', exit);
    },
  }),
};

function open(world, engines = ENGINES) {
  const features = systemRuntime.features.map((each) => (each.name === 'engines' ? enginesFeature(engines) : each));
  return Home.find(world.home, { ...systemRuntime, env: world.env, features });
}

const call = (home, name, input) => callAsOwner({ home, signal: new AbortController().signal }, name, input);

/** Makes these files in the user's folder, and returns those that a sandbox shows although that folder is opened. */
function shownOf(world, home, files) {
  for (const file of files) world.place(`user/${file}`, 'a login');
  const tools = { searched: [], commands: [], values: [] };
  const { places } = decidePlaces(home, { read: [world.env.HOME], write: [] }, [], tools);
  return files.filter((file) => !isHidden(join(world.env.HOME, file), places));
}

test('an engine that is only declared and listed runs a wake, with its own model, key and obeyed file', async () => {
  const world = await agent({ 'engine.env': ['PARROT_KEY', 'OPENAI_API_KEY'] });
  Object.assign(world.env, { PARROT_KEY: 'polly', OPENAI_API_KEY: 'other' });
  await expect(call(open(world), 'config set', { key: 'engine.kind', value: 'parrot' })).rejects.toThrow(/one of/);

  const home = open(world, [...ENGINES, parrot]);
  await call(home, 'config set', { key: 'engine.kind', value: 'parrot' });
  const { data } = await call(home, 'wake', {});
  expect(data.outcome, data.reason).toBe('done');
  expect(world.read('creations/run.md')).toBe('parrot-2 polly []\n');
  expect(world.read('creations/heard.md')).toContain(world.read('MEMORY.md').trim().split('\n').at(-1));
  expect(data.held.map(({ path }) => path)).toEqual(['PARROT.md']);
  expect((await call(home, 'status', {})).data.engine).toMatchObject({ kind: 'parrot', billing: 'in seeds' });
});

test("a new engine's key and login are kept from the other engines", async () => {
  const world = await agent({ 'engine.kind': 'codex', 'engine.env': ['PARROT_KEY'] });
  const without = open(world);
  expect(engineOf(without).passed).toEqual(['PARROT_KEY']);
  expect(shownOf(world, without, ['.parrot/login'])).toEqual(['.parrot/login']);

  const home = open(world, [...ENGINES, parrot]);
  expect(engineOf(home).passed).toEqual([]);
  expect(shownOf(world, home, ['.parrot/login'])).toEqual([]);
});

test("every vendor's credentials are hidden, whichever engine a home uses", async () => {
  const world = await agent();
  const movers = ['CLAUDE_CONFIG_DIR', 'CLAUDE_SECURESTORAGE_CONFIG_DIR', 'ANTHROPIC_CONFIG_DIR', 'CODEX_HOME'];
  for (const name of [...movers, 'XDG_CONFIG_HOME', 'XDG_DATA_HOME']) world.env[name] = join(world.env.HOME, name);
  const folders = [
    ...['.claude', '.codex', '.gemini', '.config/anthropic', '.config/opencode', '.local/share/opencode'],
    ...['XDG_CONFIG_HOME/anthropic', 'XDG_CONFIG_HOME/opencode', 'XDG_DATA_HOME/opencode', ...movers],
  ];
  const files = ['notes.md', '.claude.json', '.claude.json.backup', ...folders.map((folder) => `${folder}/login`)];
  const driver = () => ({ metering: 'none', inProcess: true });
  const supplied = new Home(world.home, withSuppliedEngine(open(world).runtime, { name: 'mine', driver }));
  expect(shownOf(world, supplied, files)).toEqual(['notes.md']);
  for (const kind of kindsOf(ENGINES)) {
    world.set({ 'engine.kind': kind });
    const home = open(world);
    expect(engineOf(home).kind).toBe(kind);
    expect(shownOf(world, home, files), kind).toEqual(['notes.md']);
    expect(fromFootprints(home, 'configFolders'), kind).toEqual(['anthropic', 'opencode']);
  }
});

test("any engine's model servers are known to the sandbox, and no look-alike is", async () => {
  const home = open(await agent());
  const known =
    `api.anthropic.com api.openai.com api.groq.com api.x.ai api.together.xyz openrouter.ai opencode.ai models.dev
    generativelanguage.googleapis.com us-east5-aiplatform.googleapis.com bedrock-runtime.eu-west-1.amazonaws.com
    mine.openai.azure.com`.split(/\s+/);
  expect(known.filter((host) => !isModelServer(home, host))).toEqual([]);
  const alike = known.flatMap((host) => [`${host}.example`, `example.${host}`]);
  expect(alike.filter((host) => isModelServer(home, host))).toEqual([]);
  const variables = {
    OPENAI_BASE_URL: 'https://one.example',
    OLLAMA_HOST: 'two.example:11434',
    SITE: 'https://no.example',
  };
  expect(serversIn(home, variables)).toEqual(['one.example:443', 'two.example:11434']);
});

test('a supplied engine belongs to its runtime and to copies of that, and to no other', async () => {
  const world = await agent();
  const { runtime } = open(world);
  const supplied = withSuppliedEngine(runtime, { name: 'mine', driver: () => ({ metering: 'none' }) });
  const nameIn = (each) => engineOf(new Home(world.home, each)).name;
  expect(nameIn({ ...supplied })).toBe('mine');
  expect(nameIn(runtime)).toBe('command');
  expect(nameIn(withoutSuppliedEngine(supplied))).toBe('command');
});
