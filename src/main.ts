import { runCommandLine } from './app/cli/command-line.ts';
import { COMMAND_LINE } from './app/cli/commands.ts';

runCommandLine(COMMAND_LINE);
