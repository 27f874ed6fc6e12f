// Runs sandboxed shell commands, such as a directive's check, on the writer's desk between wakes.

import { MINUTE } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { actingFeatures } from '../api/feature.ts';
import { awaitsCheck, verifyClaims } from '../directives/claims.ts';
import { readDirectives } from '../directives/directives.ts';
import { Desk } from '../gate/desk.ts';
import type { CommandResult, DeskTerms, RunAtDesk } from '../gate/desk-command.ts';
import { askEach, describeFeatureFault } from '../home/feature-faults.ts';
import type { Home } from '../home/home.ts';
import { filesNamedIn } from '../sandbox/program.ts';
import { requireSandbox } from '../sandbox/sandbox.ts';
import { describeResult, withSandbox } from '../sandbox/sandboxed-command.ts';
import { wakeSandboxSpec } from './sandbox-specs.ts';

const COMMAND_TIMEOUT = 5 * MINUTE;

/**
 * Runs a shell command on a fresh copy of the home as committed, and discards what it changes. The caller holds the
 * writer's lock.
 */
export async function runAtDesk(
  home: Home,
  command: string,
  signal?: AbortSignal,
  { timeout = Math.min(COMMAND_TIMEOUT, home.settings['wake.timeout']), mayWork, isWakes }: DeskTerms = {},
): Promise<CommandResult> {
  const desk = new Desk(home);
  try {
    const sandbox = await requireSandbox(home);
    await desk.lay((await home.repository.head()) ?? '');
    const mentions = isWakes ? [] : filesNamedIn(home, [command]);
    const result = await withSandbox(home, sandbox, wakeSandboxSpec(home, desk.root, mayWork), ({ run }) =>
      run({ command: ['/bin/sh', '-c'], args: [`exec 2>&1; ${command}`], mentions, timeout, signal }),
    );
    const { touched, unwanted } = await desk.contents();
    desk.clear(touched, unwanted);
    return { passed: result.passed, how: result.how, detail: describeResult(result) };
  } catch (error) {
    return { passed: false, how: 'not run', detail: `it could not run: ${oneLine(explain(error), 300)}` };
  }
}

/** Whether `afterLanding` has something to do, as when a crash interrupted it. */
export function isAfterLandingDue(home: Home): boolean {
  if (!home.isBud && readDirectives(home).directives.some(awaitsCheck)) return true;
  const answers = askEach(home, actingFeatures(home), 'looking for work that is due', ({ hooks }) => [
    hooks?.afterLanding?.isDue(home),
  ]);
  return answers.includes(true);
}

/**
 * Runs the checks of claimed directives on the landed state, and then each feature's `afterLanding`. The caller holds the writer's
 * lock. What is interrupted here gives no result, and stays due.
 */
export async function afterLanding(home: Home, signal?: AbortSignal): Promise<string[]> {
  const reports: string[] = [];
  const run: RunAtDesk = async (command, terms) => {
    signal?.throwIfAborted();
    await home.publishBeforeExternalEffect();
    const result = await runAtDesk(home, command, signal, terms);
    signal?.throwIfAborted();
    return result;
  };
  try {
    if (!home.isBud) reports.push(...(await verifyClaims(home, run)));
  } catch (error) {
    if (!signal?.aborted) reports.push(explain(error));
  }
  for (const { name, hooks } of actingFeatures(home)) {
    try {
      reports.push(...((await hooks?.afterLanding?.run(home, run)) ?? []));
    } catch (error) {
      if (!signal?.aborted) reports.push(describeFeatureFault(home, name, 'following up a wake', error));
    }
  }
  return reports;
}
