// Adapts the `Engine` that a program passes to `openHome` to the kernel's `EngineDriver`.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { kindsOf } from '../../engines/declared.ts';
import { ENGINES } from '../../engines/list.ts';
import type { SuppliedEngine } from '../../engines/supplied.ts';
import type { EngineDriver, Job as InnerJob } from '../../kernel/api/engine.ts';
import { UNKNOWN_USAGE, type Usage } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Ending } from '../../kernel/records/events.ts';
import { SOCKET_VARIABLE } from '../../kernel/sandbox/environment.ts';
import { ask } from '../../kernel/wake/connection.ts';
import { toolResult } from '../../kernel/wake/tool-format.ts';
import { callTool, fetchTools, listedTools } from '../../kernel/wake/toolbox.ts';
import type { Engine, Job } from './interface.ts';
import { misuse, requireOnly } from './options.ts';

/** A function cannot be killed. This long after its signal, the wake lands without it. */
const GRACE = 3 * SECOND;

/** The ledger knows selfsame's own engines by these names. */
const TAKEN_NAMES: string[] = [...kindsOf(ENGINES), 'sh'];

function requireEngine(engine: Engine): void {
  if (typeof engine?.run !== 'function') throw misuse('An engine needs a `run` function.');
  const { name, metering = 'none' } = engine;
  if (typeof name !== 'string' || !/^\w[\w.-]{0,39}$/.test(name))
    throw misuse("An engine's `name` must be up to 40 letters, digits and `._-`.");
  if (TAKEN_NAMES.includes(name)) throw misuse(`\`${name}\` is the name of one of selfsame's own engines.`);
  if (!['live', 'final', 'none'].includes(metering))
    throw misuse("An engine's `metering` must be one of live, final, none.");
}

/**
 * The job's tools. Their calls go over the wake's connection as the MCP server's do, and so have the same answers and
 * limits.
 */
async function toolsOf({ mcp }: InnerJob): Promise<Pick<Job, 'tools' | 'call'>> {
  const socket = mcp().env[SOCKET_VARIABLE] ?? '';
  const offered = await fetchTools(socket);
  const send = (operation: string, input: unknown) => ask(socket, operation, input);
  return {
    tools: listedTools(offered).map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    async call(tool, input = {}) {
      const { content, isError = false } = await toolResult(() => callTool(offered, tool, input, send));
      return { text: content.map(({ text }) => text).join('\n'), isError };
    },
  };
}

function withCost(total: Usage, cost: Parameters<Job['addCost']>[0]): Usage {
  requireOnly(['usd', 'tokens'], cost, 'addCost');
  const add = (name: keyof Usage) => {
    const amount = cost[name];
    if (amount === undefined) return total[name];
    const sum = (total[name] ?? 0) + amount;
    // NaN would compare as under every cap.
    if (typeof amount !== 'number' || !Number.isFinite(sum) || amount < 0)
      throw misuse(`\`${name}\` must be a number from 0 up, not ${oneLine(String(amount), 40)}.`);
    return sum;
  };
  return { usd: add('usd'), tokens: add('tokens') };
}

async function afterGrace(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
  await sleep(GRACE, undefined, { ref: false });
}

async function run(engine: Engine, inner: InnerJob): Promise<Ending> {
  const { wake, briefing, desk, signal, emit } = inner;
  // With `final` metering the cost is held back until the end, or passing a cap would stop a wake that has finished.
  const isLive = wake.metering !== 'final';
  let usage: Usage = UNKNOWN_USAGE;
  let isOver = false;
  const job: Job = {
    id: wake.id,
    kind: wake.kind,
    briefing: briefing.stable + briefing.changing,
    desk,
    signal,
    ...(await toolsOf(inner)),
    say(text) {
      if (typeof text !== 'string') throw misuse('`say` takes text.');
      if (!isOver) emit({ type: 'said', text });
    },
    addCost(cost) {
      usage = withCost(usage, cost);
      if (isLive && !isOver) emit({ type: 'usage', usage });
    },
  };
  // The receipt says only that the machine has a sandbox.
  if (inner.sandbox) emit({ type: 'note', text: `${engine.name} ran in its own program, outside the sandbox.` });
  try {
    const isOverdue = await Promise.race([
      Promise.resolve(engine.run(job)).then(() => false),
      afterGrace(signal).then(() => true),
    ]);
    if (isOverdue)
      emit({ type: 'trouble', text: `${engine.name} did not stop when it was told to, and may still be spending.` });
    // To return at the signal is not to finish. The meter replaces a failure with the reason for the stop.
    return { outcome: signal.aborted ? 'failed' : 'done' };
  } catch (error) {
    return { outcome: 'failed', reason: `${engine.name} threw: ${explain(error)}` };
  } finally {
    isOver = true;
    if (!isLive) emit({ type: 'usage', usage });
  }
}

function driverOf(engine: Engine, home: Home): EngineDriver {
  return {
    metering: engine.metering ?? 'none',
    inProcess: true,
    billing: () => 'up to the program that supplies it',
    obstacle: () =>
      home.settings['sandbox.mode'] === 'required'
        ? `sandbox.mode is required, and ${engine.name} would run in its own program, outside the sandbox.`
        : undefined,
    run: (job) => run(engine, job),
  };
}

export function suppliedBy(engine: Engine): SuppliedEngine {
  requireEngine(engine);
  return { name: engine.name, driver: (home) => driverOf(engine, home) };
}
