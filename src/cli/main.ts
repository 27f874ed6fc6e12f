import { CommanderError } from 'commander';
import { FEATURES } from '../features.ts';
import { Home } from '../home/home.ts';
import { Refusal } from '../home/refusal.ts';
import { systemRuntime } from '../home/runtime.ts';
import { adoptZone } from '../home/time.ts';
import { finishInterruptedCommit } from '../home/transaction.ts';
import { ask, SOCKET_VARIABLE } from '../wake/connection.ts';
import { allOperations } from '../wake/feature.ts';
import { checkInput, type Operation, type Owner, type Reply } from '../wake/operation.ts';
import { buildProgram, protectText, restoreText } from './program.ts';
import { interruption, readSecret, readStdin, Terminal } from './terminal.ts';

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

async function asOwner(operation: Operation, input: Record<string, unknown>): Promise<Reply> {
  const folder = restoreText(program.opts<{ C?: string }>().C ?? '.');
  let home: Home | undefined;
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
  };
  if (operation.read) await finishInterruptedCommit(owner.home);
  return (operation.read ?? operation.owner)?.(owner, input) as Promise<Reply>;
}

const program = buildProgram(operations, async (operation, given) => {
  if (!socket && !operation.read && !operation.owner) throw onlyInWake(operation.name);
  for (const [name, { position }] of Object.entries(operation.parameters)) {
    if (position === 'prose' && (given[name] ?? '-') === '-') given[name] = await readStdin();
  }
  const input = checkInput(operation, given);
  process.exitCode = terminal.reply(await (socket ? ask(socket, operation.name, input) : asOwner(operation, input)));
});

program
  .command('mcp')
  .helpGroup('Inside a wake:')
  .description("Serve the wake's tools over MCP, on stdio.")
  .action(async () => {
    if (!socket) throw onlyInWake('mcp');
    (await import('../mcp/server.ts')).serveTools(socket, operations);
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
