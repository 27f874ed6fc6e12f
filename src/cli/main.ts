import { runCommandLine } from './command-line.ts';
import { COMMAND_LINE } from './commands.ts';

runCommandLine(COMMAND_LINE);
