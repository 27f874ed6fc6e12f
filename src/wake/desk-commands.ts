import { Desk } from '../gate/desk.ts';
import type { Home } from '../home/home.ts';
import { formatDuration, MINUTE } from '../home/quantity.ts';
import { explain } from '../home/refusal.ts';
import { oneLine } from '../home/text.ts';
import { identify } from '../sandbox/processes.ts';
import type { CommandResult, Feature } from './feature.ts';
import { Launcher, requireSandbox } from './launcher.ts';
import { RunFolder } from './run-folder.ts';

export const COMMAND_TIMEOUT = 5 * MINUTE;

async function runAtDesk(home: Home, command: string, signal: AbortSignal | undefined): Promise<CommandResult> {
  const desk = new Desk(home);
  const run = new RunFolder(home, 'check');
  const allowed = Math.min(COMMAND_TIMEOUT, home.settings['wake.timeout']);
  let output = '';
  try {
    const sandbox = await requireSandbox(home);
    await desk.lay((await home.repository.head()) ?? '');
    const launcher = new Launcher(home, desk, sandbox, run, run.begin(identify(process.pid)));
    const exit = await launcher.run({
      command: ['/bin/sh', '-c', command],
      input: '',
      stop: AbortSignal.any([AbortSignal.timeout(allowed), ...(signal ? [signal] : [])]),
      onLine(_stream, line) {
        output = `${output}\n${line.slice(0, 8000)}`.slice(-16_000);
      },
    });
    desk.clear(await desk.scan());
    const how = exit.stopped ? `stopped after ${formatDuration(allowed)}` : `exit ${exit.code}`;
    const tail = oneLine(home.secrets().redact(output).slice(-400), 400);
    return { passed: exit.code === 0 && !exit.stopped, detail: tail ? `${how}: ${tail}` : how };
  } catch (error) {
    return { passed: false, detail: `it could not run: ${oneLine(explain(error), 300)}` };
  } finally {
    run.remove();
  }
}

/**
 * Lets each feature run what it must on the landed state, such as a directive's check. The caller holds the writer's
 * lock. What is interrupted here gives no result, and stays due.
 */
export async function afterLanding(home: Home, features: Feature[], signal?: AbortSignal): Promise<string[]> {
  const reports: string[] = [];
  const run = async (command: string) => {
    signal?.throwIfAborted();
    const result = await runAtDesk(home, command, signal);
    signal?.throwIfAborted();
    return result;
  };
  try {
    for (const feature of features) reports.push(...((await feature.afterLanding?.(home, run)) ?? []));
  } catch (error) {
    if (!signal?.aborted) reports.push(explain(error));
  }
  return reports;
}
