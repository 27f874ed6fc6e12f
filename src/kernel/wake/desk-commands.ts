import { MINUTE } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { filesNamedIn } from '../api/engine.ts';
import type { CommandResult, DeskTerms, Feature, RunAtDesk } from '../api/feature.ts';
import { Desk } from '../gate/desk.ts';
import type { Home } from '../home/home.ts';
import { requireSandbox } from '../sandbox/sandbox.ts';
import { describeResult, errand } from '../sandbox/sandboxed-command.ts';
import { wakeSite } from './sandbox-specs.ts';

const COMMAND_TIMEOUT = 5 * MINUTE;

/** The caller holds the writer's lock. */
export async function runAtDesk(
  home: Home,
  features: Feature[],
  command: string,
  signal?: AbortSignal,
  { timeout = Math.min(COMMAND_TIMEOUT, home.settings['wake.timeout']), mayWork, isWakes }: DeskTerms = {},
): Promise<CommandResult> {
  const desk = new Desk(home);
  try {
    const sandbox = await requireSandbox(home);
    await desk.lay((await home.repository.head()) ?? '');
    const mentions = isWakes ? [] : filesNamedIn(home, [command]);
    const result = await errand(home, sandbox, wakeSite(home, features, desk.root, mayWork), ({ run }) =>
      run({ command: ['/bin/sh', '-c'], args: [`exec 2>&1; ${command}`], mentions, timeout, signal }),
    );
    const { touched, unwanted } = await desk.contents();
    desk.clear(touched, unwanted);
    return { passed: result.passed, how: result.how, detail: describeResult(result) };
  } catch (error) {
    return { passed: false, how: 'not run', detail: `it could not run: ${oneLine(explain(error), 300)}` };
  }
}

/**
 * Lets each feature run what it must on the landed state, such as a directive's check. The caller holds the writer's
 * lock. What is interrupted here gives no result, and stays due.
 */
export async function afterLanding(home: Home, features: Feature[], signal?: AbortSignal): Promise<string[]> {
  const reports: string[] = [];
  const run: RunAtDesk = async (command, terms) => {
    signal?.throwIfAborted();
    await home.runtime.lease?.publish();
    const result = await runAtDesk(home, features, command, signal, terms);
    signal?.throwIfAborted();
    return result;
  };
  try {
    for (const feature of features) reports.push(...((await feature.afterLanding?.(home, run, features)) ?? []));
  } catch (error) {
    if (!signal?.aborted) reports.push(explain(error));
  }
  return reports;
}
