// What `--help` says beyond each operation's own summary.
import type { Operation } from '../../kernel/api/operation.ts';

export const GROUPS: Record<string, string> = {
  directive:
    'Lasting requirements: add, list, show, claim, check, close, cancel, reopen; and suggestions, confirm, decline, keep.',
  telegram: 'Chat, questions and alerts on your phone: setup, remove.',
  inbox: 'Messages that wait for the agent: list, done.',
  outbox: 'Messages, questions and alerts that wait for the owner: list, done.',
  reminders: 'What `remind` has set: list, cancel.',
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
  history: 'When a reset, a switch or a revert has taken back what selfsame committed: status, restore, accept.',
  keeper: 'Make a clone the copy that writes: claim.',
  bud: 'Copies that work elsewhere and bank what they learn. At the keeper: list, invite, revoke. At a bud: join, trust, receipts, ask, done.',
  kin: 'Separate agents that this one exchanges mail with: list, card, add, remove, send.',
  fleet: 'Many agents on many machines, with PostgreSQL: list, status, add, remove, cap, work.',
  vault: "Folders for a client's material, which never enters the home: list, create, nuke.",
};

export const MCP_SUMMARY = "Serve the home's memory to an MCP client, on stdio. Inside a wake, serve the wake's tools.";

export const OTHERS = 'Set up and check:';
const TOOLS = 'Inside a wake:';

const COMMANDS = {
  'Make it and run it:': 'init demo status wake run pause resume service',
  'Talk with it:': 'talk directive send answer remind reminders agenda inbox outbox chat telegram',
  'See and decide:': 'proposals brief log show undo history spending held web',
  'Its work:': 'bet watch task routine critic workspace action spend',
  'Memory:': 'search recall remember supersede forget rename why memory models floors covenant vault import',
  'The night:': 'night nights fold probes ideas backup sync',
  'In your own Claude Code or Codex:': 'connect disconnect context',
  'More than one:': 'life keeper bud bank seed gather kin fleet',
};

/** The operations under each heading, in the order in which those are shown. */
export function underHeadings(operations: Operation[]): [heading: string, Operation[]][] {
  const firstWord = ({ name }: Operation) => name.split(' ')[0] ?? '';
  const owners = new Set(operations.filter(({ read, owner }) => read || owner).map(firstWord));
  const headingOf = (command: string) =>
    Object.entries(COMMANDS).find(([, listed]) => listed.split(' ').includes(command))?.[0] ??
    (owners.has(command) ? OTHERS : TOOLS);
  const grouped = Map.groupBy(operations, (operation) => headingOf(firstWord(operation)));
  return [...Object.keys(COMMANDS), OTHERS, TOOLS].map((heading) => [heading, grouped.get(heading) ?? []]);
}
