import { relative, resolve } from 'node:path';
import { worstMonth } from '../budget/allowance.ts';
import { engineOf } from '../engines/registry.ts';
import { findProgram } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { formatCount, formatUsd, plural } from '../home/quantity.ts';
import { ENGINE_KINDS, SETTINGS } from '../home/setting-table.ts';
import type { SettingValues } from '../home/settings-edit.ts';
import { columns, shellQuote } from '../home/text.ts';
import { systemZone } from '../home/time.ts';
import { transactAsAnyone } from '../home/transaction.ts';
import { operation } from '../wake/operation.ts';
import { becomeKeeper, createHome, requireRoom } from './create-home.ts';
import type { Answers } from './init-questions.ts';
import { describeEngine } from './status.ts';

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

function welcome(home: Home, found: Record<string, string>, mission: string | undefined): string {
  const path = relative(process.cwd(), home.root);
  const here = path === '' ? 'selfsame' : `selfsame -C ${shellQuote(path.startsWith('..') ? home.root : path)}`;
  const facts = [
    ['  Mission', mission ? 'filed as OD-001, a standing directive' : 'none yet, so it has no reason to wake'],
    ['  Engine', describeEngine(home)],
    ['  Installed', Object.keys(found).join(', ') || 'no agent CLI was found on PATH'],
    ['  Worst month', describeWorstMonth(home)],
    ["  Keeper's key", home.state('keeper.key')],
  ];
  const unusedKey = home.settings['engine.kind'] === 'claude' && home.runtime.env.ANTHROPIC_API_KEY;
  const steps = [
    unusedKey && [`  ${here} config set engine.env [ANTHROPIC_API_KEY]`, 'only if your API key should be billed'],
    !mission && [`  ${here} directive add "..."`, 'say what you want'],
    [`  ${here} wake`, 'watch one wake'],
    [`  ${here} run`, 'keep it going here'],
    [`  ${here} service install`, 'or in the background'],
  ].filter((step) => Array.isArray(step));
  const obstacle = engineOf(home).obstacle(home);
  const parts = [`Made a home in ${home.root}. Its settings are in selfsame.yaml.`, columns(facts)];
  return [...parts, ...(obstacle ? [`Before it can wake: ${obstacle}`] : []), `Next:\n${columns(steps)}`].join('\n\n');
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
    mission: { help: 'What the agent is for. It is filed as a standing directive.', optional: true },
    yes: { help: 'Ask nothing, and take the defaults.', type: 'flag' },
  },
  async owner({ folder, runtime, interactive }, input) {
    const root = resolve(folder, input.dir ?? '.');
    await requireRoom(root, runtime);
    const template: SettingValues = TEMPLATES[input.template ?? 'agent'];
    const paths = AGENT_CLIS.map((name) => [name, findProgram(name, runtime.env.PATH)]);
    const found: Record<string, string> = Object.fromEntries(paths.filter(([, path]) => path));
    let answers: Answers = {
      mission: input.mission?.trim() ? input.mission : undefined,
      engine: input.engine ?? 'claude',
      timezone: systemZone(),
      dayUsd: Number(template['budget.day.usd'] ?? SETTINGS['budget.day.usd'].default),
    };
    if (interactive && !input.yes) {
      answers = await (await import('./init-questions.ts')).askQuestions(answers, Boolean(input.engine), found.claude);
    }
    const chosen = { timezone: answers.timezone, 'engine.kind': answers.engine, 'budget.day.usd': answers.dayUsd };
    const home = await createHome(root, runtime, { ...template, ...chosen }, answers.mission);
    const data = { home: home.root, engine: answers.engine, installed: found, worstMonth: worstMonth(home.settings) };
    return { data, text: welcome(home, found, answers.mission) };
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
