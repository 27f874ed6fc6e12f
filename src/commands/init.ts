import { relative, resolve } from 'node:path';
import { worstMonth } from '../budget/allowance.ts';
import { type InstalledTool, installedTools } from '../engines/claude-installed.ts';
import { API_KEY, meteredBy, missingKey } from '../engines/claude-login.ts';
import { engineOf } from '../engines/registry.ts';
import { findProgram } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { formatCount, formatUsd, plural } from '../home/quantity.ts';
import { explain, Refusal } from '../home/refusal.ts';
import type { Runtime } from '../home/runtime.ts';
import { unknownName } from '../home/setting-records.ts';
import { ENGINE_KINDS, SETTINGS } from '../home/setting-table.ts';
import type { SettingValues } from '../home/settings-edit.ts';
import { columns, nameSome, oneLine, shellQuote } from '../home/text.ts';
import { systemZone } from '../home/time.ts';
import { transactAsAnyone } from '../home/transaction.ts';
import { operation } from '../wake/operation.ts';
import { becomeKeeper, createHome, requireRoom } from './create-home.ts';
import type { Answers } from './init-questions.ts';
import { checkSecretValue } from './secrets.ts';
import { describeEngine } from './status.ts';
import { adoptTool } from './tool-adoption.ts';

const TEMPLATES = {
  agent: {},
  // Short, frequent wakes: up to 144 a day.
  venture: {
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
} satisfies Record<string, SettingValues>;

const AGENT_CLIS = ['claude', 'codex', 'gemini', 'opencode'];

function describeWorstMonth(home: Home): string {
  const { usd, wakes, hours } = worstMonth(home.settings);
  const time = `${plural(wakes, 'wake')} and ${formatCount(hours)} hours of engine time`;
  if (engineOf(home).metering === 'none')
    return `${time}; this engine reports no cost, so the ${formatUsd(usd)} cap cannot bind`;
  return `${formatUsd(usd)}, ${time} (the last request of a wake can pass a cap)`;
}

function welcome(
  home: Home,
  found: Record<string, string>,
  { mission, tools }: Answers,
  offered: InstalledTool[],
): string {
  const path = relative(process.cwd(), home.root);
  const here = path === '' ? 'selfsame' : `selfsame -C ${shellQuote(path.startsWith('..') ? home.root : path)}`;
  const facts = [
    ['  Mission', mission ? 'filed as OD-001, a standing directive' : 'none yet, so it has no reason to wake'],
    ['  Engine', describeEngine(home)],
    ...(tools.length > 0 ? [['  Tools', tools.map(({ name }) => name).join(', ')]] : []),
    ['  Installed', Object.keys(found).join(', ') || 'no agent CLI was found on PATH'],
    ['  Worst month', describeWorstMonth(home)],
    ["  Keeper's key", home.state('keeper.key')],
  ];
  const isClaude = home.settings['engine.kind'] === 'claude';
  const unusedKey = isClaude && !meteredBy(home) && home.runtime.env[API_KEY];
  const unadded = isClaude ? offered.map(({ name }) => oneLine(name, 40)) : [];
  const steps = [
    missingKey(home) && [`  ${here} secret set ${API_KEY}`, 'give it the key that is billed'],
    unusedKey && [`  ${here} secret set ${API_KEY} --for work`, 'only if your API key should be billed'],
    unadded.length > 0 && [`  ${here} tool add NAME`, `lend it one of your tools: ${nameSome(unadded, 5)}`],
    !mission && [`  ${here} directive add "..."`, 'say what you want'],
    [`  ${here} workspace add PATH|URL`, 'if it is to work on code'],
    [`  ${here} doctor`, 'try the engine and the sandbox'],
    [`  ${here} wake`, 'watch one wake'],
    [`  ${here} run`, 'keep it going here'],
    [`  ${here} service install`, 'or in the background'],
  ].filter((step) => Array.isArray(step));
  const obstacle = engineOf(home).obstacle(home);
  const parts = [`Made a home in ${home.root}. Its settings are in selfsame.yaml.`, columns(facts)];
  return [...parts, ...(obstacle ? [`Before it can wake: ${obstacle}`] : []), `Next:\n${columns(steps)}`].join('\n\n');
}

async function establish(root: string, runtime: Runtime, template: SettingValues, answers: Answers) {
  const isMetered = answers.engine === 'claude' && answers.billing === 'api';
  const key = isMetered && answers.key && checkSecretValue(answers.key);
  const chosen = {
    timezone: answers.timezone,
    'engine.kind': answers.engine,
    'engine.env': isMetered ? [API_KEY] : [],
    'budget.day.usd': answers.dayUsd,
  };
  const home = await createHome(root, runtime, { ...template, ...chosen }, answers.mission);
  if (key) home.storeSecret(API_KEY, key, []);
  const warnings: string[] = [];
  for (const tool of answers.tools) {
    await adoptTool(home, tool).catch((error) => warnings.push(`${tool.name} was not added. ${explain(error)}`));
  }
  return { home, warnings };
}

export const init = operation({
  name: 'init',
  summary: 'Make a home for a new agent.',
  parameters: {
    dir: { help: 'A new or empty folder. The current one if left out.', position: 'word', optional: true },
    template: {
      help: 'venture wakes every 10 to 20 minutes, with caps to match.',
      choices: ['agent', 'venture'],
      optional: true,
    },
    engine: { help: 'What runs the model.', choices: ENGINE_KINDS, optional: true },
    billing: {
      help: `subscription, the default, uses Claude Code's login. api stores this shell's ${API_KEY}, if it has one.`,
      choices: ['subscription', 'api'],
      optional: true,
    },
    tool: { help: "One of Claude Code's MCP servers or skills for it to use. May be repeated.", type: 'list' },
    mission: { help: 'What the agent is for. It is filed as a standing directive.', optional: true },
    yes: { help: 'Ask nothing, and take the defaults.', type: 'flag' },
  },
  async owner({ folder, runtime, interactive }, input) {
    const root = resolve(folder, input.dir ?? '.');
    await requireRoom(root, runtime);
    const template: SettingValues = TEMPLATES[input.template ?? 'agent'];
    const paths = AGENT_CLIS.map((name) => [name, findProgram(name, runtime.env.PATH)]);
    const found: Record<string, string> = Object.fromEntries(paths.filter(([, path]) => path));
    if ((input.engine ?? 'claude') !== 'claude' && (input.billing || input.tool.length > 0)) {
      throw new Refusal(
        `--billing and --tool are for Claude Code, not for the ${input.engine} engine.`,
        undefined,
        'usage',
      );
    }
    const installed = (input.engine ?? 'claude') === 'claude' ? installedTools(runtime) : [];
    const names = installed.map(({ name }) => name);
    const stray = input.tool.find((name) => !names.includes(name));
    if (stray !== undefined) throw unknownName('installed MCP server or skill', stray, names);
    let answers: Answers = {
      billing: input.billing ?? 'subscription',
      key: runtime.env[API_KEY]?.trim() || undefined,
      tools: installed.filter(({ name }) => input.tool.includes(name)),
      mission: input.mission?.trim() ? input.mission : undefined,
      engine: input.engine ?? 'claude',
      timezone: systemZone(),
      dayUsd: Number(template['budget.day.usd'] ?? SETTINGS['budget.day.usd'].default),
    };
    if (interactive && !input.yes) {
      const settled = { engine: Boolean(input.engine), billing: Boolean(input.billing), tools: input.tool.length > 0 };
      const { askQuestions } = await import('./init-questions.ts');
      answers = await askQuestions(answers, { settled, claude: found.claude, installed });
    }
    const { home, warnings } = await establish(root, runtime, template, answers);
    const offered = installed.filter((tool) => !answers.tools.includes(tool));
    const data = {
      home: home.root,
      engine: answers.engine,
      installed: found,
      offeredTools: offered.map(({ name, kind }) => ({ name, kind })),
      worstMonth: worstMonth(home.settings),
    };
    return { data, text: welcome(home, found, answers, offered), warnings };
  },
});

export const keeperClaim = operation({
  name: 'keeper claim',
  summary: 'Make this copy the one that writes, with a new key. Stop the agent wherever else it runs first.',
  parameters: {},
  async owner({ home }) {
    if (home.role === 'keeper')
      return { data: { role: 'keeper', changed: false }, text: 'This copy is the keeper already.' };
    const epoch = await transactAsAnyone(home, async (tx) => {
      const claimed = becomeKeeper(tx);
      await tx.commit(`Claim the keeper's role, epoch ${claimed}`);
      return claimed;
    });
    const text = `This copy is now the keeper. Its key is ${home.state('keeper.key')}.\nAny other copy goes on writing until it has this commit, so stop it.`;
    return { data: { role: 'keeper', changed: true, epoch }, text };
  },
});
