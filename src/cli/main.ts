import { CommanderError } from 'commander';
import { FEATURES } from '../features.ts';
import { Home } from '../home/home.ts';
import { Refusal } from '../home/refusal.ts';
import { systemRuntime } from '../home/runtime.ts';
import { adoptZone } from '../home/time.ts';
import { finishInterruptedCommit } from '../home/transaction.ts';
import { ask, SOCKET_VARIABLE } from '../wake/connection.ts';
import { allOperations } from '../wake/feature.ts';
import {
  callAsClient,
  checkInput,
  isClientTool,
  isWakeTool,
  type Operation,
  type Owner,
  type Reply,
} from '../wake/operation.ts';
import { buildProgram, protectText, restoreText } from './program.ts';
import { interruption, readSecret, readStdin, stdinLines, Terminal } from './terminal.ts';

const terminal = new Terminal();
const operations = allOperations(FEATURES);
/** Inside a wake every command is a request to the runtime, which decides what a wake may do. */
const socket = process.env[SOCKET_VARIABLE];

function onlyInWake(name: string): Refusal {
  return new Refusal(
    `\`${name}\` is one of the agent's tools, and works only inside a wake.`,
    'To write to the agent, use `selfsame send TEXT`.',
  );
}

function openHome(folder: string): Home {
  const home = Home.find(folder, systemRuntime);
  adoptZone(home.settings.timezone);
  return home;
}

let home: Home | undefined;
const chosenFolder = () => restoreText(program.opts<{ C?: string }>().C ?? '.');

async function asOwner(operation: Operation, input: Record<string, unknown>): Promise<Reply> {
  const folder = chosenFolder();
  const owner: Owner = {
    get home() {
      home ??= openHome(folder);
      return home;
    },
    features: FEATURES,
    runtime: systemRuntime,
    folder,
    get interactive() {
      return Boolean(process.stdout.isTTY && process.stdin.isTTY) && !terminal.json;
    },
    interruption,
    readSecret,
    say: terminal.say,
    showProgress: terminal.progress,
  };
  if (operation.read) await finishInterruptedCommit(owner.home);
  return (operation.read ?? operation.owner)?.(owner, input) as Promise<Reply>;
}

function call(operation: Operation, given: Record<string, unknown>): Promise<Reply> {
  const input = checkInput(operation, given);
  return socket ? ask(socket, operation.name, input) : asOwner(operation, input);
}

/** One JSON line for each line read, whatever goes wrong with it, so that a caller can keep count. */
async function answerLines(operation: Operation, name: string, given: Record<string, unknown>): Promise<void> {
  if (given[name] !== undefined) throw new Refusal(`With --stdin, the ${name} is not an argument.`, undefined, 'usage');
  terminal.json = true;
  for await (const line of stdinLines()) {
    home?.requireKnownFormat();
    try {
      terminal.reply(await call(operation, { ...given, [name]: line }));
    } catch (error) {
      process.exitCode = terminal.fail(error);
    }
  }
}

const program = buildProgram(operations, async (operation, { stdin, ...given }) => {
  if (!socket && !operation.read && !operation.owner) throw onlyInWake(operation.name);
  if (stdin && operation.eachLine) return answerLines(operation, operation.eachLine, given);
  for (const [name, { position }] of Object.entries(operation.parameters)) {
    if (position === 'prose' && (given[name] ?? '-') === '-') given[name] = await readStdin();
  }
  process.exitCode = terminal.reply(await call(operation, given));
});

program
  .command('mcp')
  .helpGroup('Commands:')
  .description("Serve the home's memory to an MCP client, on stdio. Inside a wake, serve the wake's tools.")
  .action(async () => {
    const { serveTools } = await import('../mcp/server.ts');
    if (socket) return serveTools(operations.filter(isWakeTool), (tool, input) => ask(socket, tool.name, input));
    const reader = { home: openHome(chosenFolder()), features: FEATURES };
    serveTools(operations.filter(isClientTool), (tool, input) => callAsClient(reader, tool, input));
  });

program.on('option:json', () => {
  terminal.json = true;
});

program.parseAsync(process.argv.slice(2).map(protectText), { from: 'user' }).catch((error: unknown) => {
  if (!(error instanceof CommanderError)) process.exitCode = terminal.fail(error);
  else if (error.exitCode !== 0) {
    // Commander has written to stderr already.
    terminal.failAsJson(
      error.code === 'commander.help' ? 'A command is missing.' : error.message.replace(/^error: /, ''),
    );
    process.exitCode = 2;
  }
});
