import { runCommandLine } from './app/cli/command-line.ts';
import { systemRuntime } from './features.ts';

runCommandLine(systemRuntime);
