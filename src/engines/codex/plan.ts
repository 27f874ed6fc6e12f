// The windows of a ChatGPT plan. Codex's record names their fields in snake_case, and its app server in camelCase.
import { PassThrough } from 'node:stream';
import { parseJson } from '../../base/files/files.ts';
import type { PlanWindow } from '../../kernel/budget/plan-windows.ts';
import type { Program, ProgramRunner } from '../../kernel/sandbox/program.ts';
import { amount, type Json, object } from '../shared/json.ts';

/** Codex does not say when it draws on credits. It does so once a window is used up, if there are any. */
export function windowsOf(limits: Json): PlanWindow[] {
  // Some models have limits of their own, which bind no other.
  if ((limits.limit_id ?? limits.limitId ?? 'codex') !== 'codex') return [];
  return [limits.primary, limits.secondary].map(object).map((window) => ({
    minutes: amount(window.window_minutes ?? window.windowDurationMins),
    used: amount(window.used_percent ?? window.usedPercent) / 100,
    resetsAt: amount(window.resets_at ?? window.resetsAt) * 1000,
  }));
}

const REQUESTS = [
  { id: 1, method: 'initialize', params: { clientInfo: { name: 'selfsame', version: '0' } } },
  { method: 'initialized' },
  { id: 2, method: 'account/rateLimits/read' },
];

/** `program` is Codex's app server, which exits when its input ends. */
export async function askWindows(runner: ProgramRunner, program: Program): Promise<PlanWindow[]> {
  const input = new PassThrough();
  for (const request of REQUESTS) input.write(`${JSON.stringify(request)}\n`);
  let windows: PlanWindow[] = [];
  await runner.run({
    ...program,
    input,
    onLine(line) {
      const { id, result } = object(parseJson(line));
      if (id !== 2) return;
      windows = windowsOf(object(object(result).rateLimits));
      input.end();
    },
  });
  return windows;
}
