import { resolve } from 'node:path';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { systemZone } from '../../base/time/time.ts';
import { operation } from '../../kernel/api/operation.ts';
import { worstMonth } from '../../kernel/budget/allowance.ts';
import { requireRoom } from '../../kernel/home/creation.ts';
import type { Runtime } from '../../kernel/home/home.ts';
import type { SettingValues } from '../../kernel/settings/edit.ts';
import { unknownName } from '../../kernel/settings/record-types.ts';
import { KERNEL_SETTINGS } from '../../kernel/settings/table.ts';
import { server } from '../../kernel/settings/types.ts';
import { createHome, LIFE_FILES, MEMORY_FILES } from './create-home.ts';
import { type Answers, keyName, settingsFrom } from './init-answers.ts';
import { makeFirstCopies, tryPlaces } from './init-copy.ts';
import { ENGINE_PARAMETERS, engineFrom, findClis, misuseOf } from './init-engine.ts';
import { welcome, welcomeToMemory } from './init-welcome.ts';
import { checkSecretValue } from './secrets.ts';
import { adoptTool } from './tool-adoption.ts';

const TEMPLATES = {
  agent: {},
  // Short, frequent wakes: up to 144 a day.
  venture: {
    'ritual.enabled': true,
    'wake.max': '20m',
    'wake.default': '15m',
    'wake.timeout': '15m',
    'budget.wake.usd': 1,
    'budget.day.usd': 30,
    'budget.day.tokens': '100M',
    'budget.day.wakes': 144,
    'budget.day.minutes': 720,
    'budget.month.usd': 600,
  },
  // Room for three of the longest lives in an afternoon.
  life: {
    'life.enabled': true,
    'night.at': 'off',
    transcripts: 'local',
    'wake.timeout': '10m',
    'budget.wake.usd': 1,
    'budget.day.usd': 25,
    'budget.day.tokens': '100M',
    'budget.day.wakes': 200,
    'budget.day.minutes': 600,
  },
  memory: { 'wake.scheduled': false },
} satisfies Record<string, SettingValues>;

async function establish(
  root: string,
  runtime: Runtime,
  settings: SettingValues,
  answers: Answers,
  { template = 'agent', from }: { template?: string; from?: string },
) {
  const name = keyName(answers);
  // Only `--billing api` or `token` asks for this shell's secret to be stored.
  const isAskedFor = answers.key === undefined && answers.billing !== 'subscription';
  const given = name && (isAskedFor ? runtime.env[name]?.trim() : answers.key);
  const key = given && checkSecretValue(given);
  const home = await createHome(
    root,
    runtime,
    settings,
    answers.mission,
    { memory: MEMORY_FILES, life: LIFE_FILES }[template],
    from === undefined ? from : resolve(from),
  );
  if (name && key) home.storeSecret(name, key, []);
  const warnings: string[] = [];
  for (const tool of answers.tools) {
    await adoptTool(home, tool).catch((error) => warnings.push(`${tool.name} was not added. ${explain(error)}`));
  }
  return { home, warnings: [...warnings, ...(await makeFirstCopies(home))] };
}

export const init = operation({
  name: 'init',
  summary: 'Make a home for a new agent.',
  help: { heading: 'run', overview: 'Make a home for a new agent.' },
  parameters: {
    dir: { help: 'A new or empty folder. The current one if left out.', position: 'word', optional: true },
    template: {
      help: 'venture wakes every 10 to 20 minutes, with caps to match, and keeps bets. life is a subject for `life run`. memory schedules nothing, and is for `connect`.',
      choices: ['agent', 'venture', 'life', 'memory'],
      optional: true,
    },
    ...ENGINE_PARAMETERS,
    mission: { help: 'What the agent is for. It is filed as a standing directive.', optional: true },
    from: { help: 'A folder that `selfsame seed` wrote, to start with its principles and practice.', optional: true },
    remote: {
      help: 'An empty private git repository, to which the home is pushed now and each night.',
      optional: true,
    },
    backup: { help: 'A folder on another disk, in which a backup is made now and each night.', optional: true },
    yes: { help: 'Ask nothing, and take the defaults.', type: 'flag' },
  },
  async owner({ folder, runtime, interactive }, input) {
    const root = resolve(folder, input.dir ?? '.');
    await requireRoom(root, runtime);
    const template: SettingValues = TEMPLATES[input.template ?? 'agent'];
    const found = findClis(runtime);
    const isMemory = input.template === 'memory';
    const model = input.model?.trim() || undefined;
    const engine = engineFrom({ ...input, model }, found, isMemory);
    const misuse = misuseOf(engine, { ...input, model }, Boolean(interactive) && !input.yes);
    if (misuse) throw new Refusal(misuse, undefined, 'usage');
    const installed = engine.offer.installedTools?.(runtime) ?? [];
    const names = installed.map(({ name }) => name);
    const stray = input.tool.find((name) => !names.includes(name));
    if (stray !== undefined) throw unknownName('installed MCP server or skill', stray, names);
    const newHome = { root, folder, runtime };
    let answers: Answers = {
      copies: await tryPlaces(newHome, input),
      billing: input.billing ?? 'subscription',
      key: undefined,
      tools: installed.filter(({ name }) => input.tool.includes(name)),
      mission: input.mission?.trim() ? input.mission : undefined,
      engine,
      model,
      url: input.url && server.read(input.url),
      timezone: systemZone(),
      dayUsd: Number(template['budget.day.usd'] ?? KERNEL_SETTINGS.table['budget.day.usd'].default),
    };
    if (interactive && !input.yes && !isMemory) {
      const settled = {
        engine: Boolean(input.engine ?? input.url) || input.billing === 'token',
        billing: Boolean(input.billing),
        tools: input.tool.length > 0,
        mission: input.template === 'life',
      };
      const { askQuestions } = await import('./init-questions.ts');
      answers = await askQuestions(answers, { settled, found, env: runtime.env, installed, newHome });
    }
    const settings = { ...template, ...settingsFrom(answers, found) };
    const { home, warnings } = await establish(root, runtime, settings, answers, input);
    if (input.from !== undefined)
      warnings.push('It begins with the principles.md and memory/practice/ of that seed. Read them before it wakes.');
    const offered = installed.filter((tool) => !answers.tools.includes(tool));
    const data = {
      home: home.root,
      engine: answers.engine.kind,
      installed: found,
      offeredTools: offered.map(({ name, kind }) => ({ name, kind })),
      worstMonth: worstMonth(home.settings, home.settings['chat.replies']),
    };
    return { data, text: isMemory ? welcomeToMemory(home) : await welcome(home, found, answers, offered), warnings };
  },
});
