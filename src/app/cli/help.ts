// The owner's help, from what each operation declares: a first screen, and every command under its heading.
import type { CommandHelp, Heading, Operation } from '../../kernel/api/operation.ts';

export const MCP_SUMMARY = "Serve the home's memory to an MCP client, on stdio. Inside a wake, serve the wake's tools.";

/** In the order in which they are shown. */
export const TITLES: Record<Heading | 'tools', string> = {
  run: 'Make it and run it:',
  talk: 'Talk with it:',
  review: 'See and decide:',
  work: 'Its work:',
  memory: 'Memory:',
  upkeep: 'The night:',
  editor: 'In your own Claude Code or Codex:',
  copies: 'More than one:',
  setup: 'Set up and check:',
  tools: 'Inside a wake:',
};

type Named = Pick<Operation, 'name' | 'help'>;

const firstWord = ({ name }: Named) => name.split(' ')[0] ?? '';

/** What the operations that begin with one word declare about it. */
export function helpOf(operations: Named[], word: string): CommandHelp {
  return Object.assign({}, ...operations.filter((operation) => firstWord(operation) === word).map(({ help }) => help));
}

/** The operations under each heading's title, in the order in which those are shown. */
export function underHeadings(operations: Operation[]): [title: string, Operation[]][] {
  const owners = new Set(operations.filter(({ read, owner }) => read || owner).map(firstWord));
  const headingOf = (word: string): string =>
    helpOf(operations, word).heading ?? (owners.has(word) ? 'setup' : 'tools');
  const grouped = Map.groupBy(operations, (operation) => headingOf(firstWord(operation)));
  return Object.entries(TITLES).map(([heading, title]) => [title, grouped.get(heading) ?? []]);
}

/** What `selfsame --help` prints. The text fits a terminal of 80 columns and 24 lines. */
export function firstScreen(operations: Operation[]): string {
  const words = new Set(underHeadings(operations).flatMap(([, listed]) => listed.map(firstWord)));
  const commands = [...words].flatMap((word) => {
    const { overview } = helpOf(operations, word);
    return overview ? `  ${word.padEnd(10)} ${overview}` : [];
  });
  return `Usage: selfsame [-C DIR] [--json] COMMAND

Keeps an AI agent alive: wakes it, briefs it, checks what it wrote, commits,
and schedules the next wake.

${commands.join('\n')}

-C names the home, if you are not in it. --json prints one JSON value.
\`selfsame help COMMAND\` explains one command.
\`selfsame help all\` lists every command.
`;
}
