import { runCommandLine } from './app/cli/command-line.ts';
import { systemRuntime } from './features.ts';

/** What the `selfsame` program calls. */
export const main = () => runCommandLine(systemRuntime);
