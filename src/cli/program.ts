import { Command, Option } from 'commander';
import { packageVersion } from '../home/runtime.ts';
import type { Operation, Parameter } from '../wake/operation.ts';

export type Perform = (operation: Operation, input: Record<string, unknown>) => Promise<void>;

export const GROUPS: Record<string, string> = {
  directive:
    'Lasting requirements: add, list, show, claim, check, close, cancel, reopen; and suggestions, confirm, decline.',
  telegram: 'Chat, questions and alerts on your phone: setup, remove.',
  inbox: 'Messages that wait for the agent: list, done.',
  outbox: 'Messages, questions and alerts that wait for the owner: list, done.',
  held: 'Changes that the gate did not let land: list, show, apply, drop.',
  memory: 'The state of memory: sizes, tiers, graph, growth, check, reindex.',
  proposals: 'Changes to the self that wakes have proposed: list, accept, reject.',
  bet: 'What the agent has chosen to work on: list, open, kill, pivot, lift, praise, graveyard, lenses; and a review: draw, answer, defer, candidate, reject, pass.',
  watch: 'Rules left for a later self: list, add, answer, drop.',
  task: 'Work that outlasts a wake: list, ready, show, add, claim, release, close, edit.',
  floors: 'Sentences that must stay in the principles and the kernel: list, add, check.',
  covenant: 'What you and the agent promise each other: add, verify.',
  probes: 'Questions that memory must go on answering: list, add, remove, check.',
  nights: 'The record of the nights: list, show.',
  fold: 'What waits to be folded into memory: status, resume, skip.',
  ideas: 'What dreams have invented: list, promote, drop.',
  routine: 'Scheduled jobs and sub-agents: list, add, run, remove.',
  life: 'Lives of hidden length, one after another: status, run, end, lineage, compare, verify.',
  models: 'Local models for search by meaning: install.',
  workspace: 'Repositories that the agent works on, in clones of its own: add, list, remove.',
  action: 'Commands that only the runtime runs, holding their secrets: add, list, run, show, approve, reject, remove.',
  secret: 'Tokens and keys, kept outside the home: set, list, remove.',
  tool: 'Your MCP servers and skills, for work wakes: list, add, remove.',
  config: 'Settings: get, set, unset.',
  service: 'Run in the background, with a watchdog: install, uninstall.',
  alerts: 'Try the alert channels: test.',
  keeper: 'Make a clone the copy that writes: claim.',
  bud: 'Copies that work elsewhere and bank what they learn. At the keeper: list, invite, revoke. At a bud: join, trust, receipts, ask, done.',
  kin: 'Separate agents that this one exchanges mail with: list, card, add, remove, send.',
  fleet: 'Many agents on many machines, with PostgreSQL: list, status, add, remove, cap, work.',
  vault: "Folders for a client's material, which never enters the home: list, create, nuke.",
};

export const MCP_SUMMARY = "Serve the home's memory to an MCP client, on stdio. Inside a wake, serve the wake's tools.";

/** Marks a word such as `-5m` or `- fix this` as text, which the parser would take for an option. */
const LITERAL = '\0';

export function protectText(word: string): string {
  return /^-([^a-zA-Z-]|\S*\s|--|[^-C][^=]+$)/.test(word) && !/^--\w[\w-]*=/.test(word) ? LITERAL + word : word;
}

export function restoreText<T>(value: T): T {
  if (Array.isArray(value)) return value.map(restoreText) as T;
  return typeof value === 'string' ? (value.replaceAll(LITERAL, '') as T) : value;
}

/** How a parameter is written on a command line. */
export function usageOf(name: string, { position, optional, type, choices }: Parameter): string {
  if (position === 'prose' || position === 'words') return `[${name}...]`;
  if (position) return optional ? `[${name}]` : `<${name}>`;
  const option = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return type === 'flag' ? option : `${option} <${choices?.join('|') ?? (type === 'count' ? 'n' : 'text')}>`;
}

function define(command: Command, operation: Operation, perform: Perform): void {
  const parameters = Object.entries(operation.parameters);
  for (const [name, parameter] of parameters) {
    const { position, help, isNeverPiped } = parameter;
    const isPiped = position === 'prose' && !isNeverPiped;
    if (position) command.argument(usageOf(name, parameter), isPiped ? `${help} Read from stdin if left out.` : help);
    else {
      const option = new Option((name === 'yes' ? '-y, ' : '') + usageOf(name, parameter), help);
      if (parameter.type === 'list') option.argParser((value, earlier: string[] = []) => [...earlier, value]);
      command.addOption(option);
    }
  }
  if (operation.eachLine)
    command.option(
      '--stdin',
      `Take each line of stdin as the ${operation.eachLine}, and answer it with a line of JSON.`,
    );
  command.description(operation.summary).action(() => {
    const input: Record<string, unknown> = { ...command.opts() };
    for (const [index, [name, parameter]] of parameters.filter(([, { position }]) => position).entries()) {
      const value: string | string[] | undefined = command.processedArgs[index];
      if (!Array.isArray(value) || parameter.position !== 'prose') input[name] = value;
      else input[name] = value.length > 0 ? value.join(' ') : undefined;
    }
    return perform(
      operation,
      Object.fromEntries(Object.entries(input).map(([name, value]) => [name, restoreText(value)])),
    );
  });
}

/** Only the command that the words begin with has to be defined, which spares start-up the others. */
export function operationsFor(words: string[], all: Operation[]): Operation[] {
  const first = words.find((word, index) => word !== '--json' && word !== '-C' && words[index - 1] !== '-C');
  const named = all.filter(({ name }) => name.split(' ')[0] === first);
  return named.length > 0 ? named : all;
}

export function buildProgram(operations: Operation[], perform: Perform): Command {
  const program = new Command('selfsame')
    .description(
      'Keeps an AI agent alive: wakes it, briefs it, checks what it wrote, commits, and schedules the next wake.',
    )
    .version(packageVersion())
    .option('-C <dir>', 'The home. If left out, the one around the current folder.')
    .option('--json', 'Print one JSON value on stdout.')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  for (const operation of operations) {
    const [first = '', second] = operation.name.split(' ');
    const command = program.commands.find((known) => known.name() === first) ?? program.command(first);
    command.helpGroup(operation.read || operation.owner ? 'Commands:' : 'Inside a wake:');
    if (second) command.description(GROUPS[first] ?? '');
    define(
      second ? command.command(second, { isDefault: ['list', 'sizes', 'status'].includes(second) }) : command,
      operation,
      perform,
    );
  }
  return program;
}
