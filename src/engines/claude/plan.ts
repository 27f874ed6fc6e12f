// The windows of a Claude subscription, in the two shapes in which Claude Code gives them.

import { parseJson } from '../../base/files/files.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import { FIVE_HOURS, nameOfWindow, type PlanWindow, WEEK } from '../../kernel/budget/plan-windows.ts';
import type { Program, ProgramRunner } from '../../kernel/sandbox/program.ts';
import { amount, type Json, object, text } from '../shared/json.ts';

/** A window's length and model, from `five_hour`, `seven_day` or `seven_day_opus`. */
function spanOf(name: string): Pick<PlanWindow, 'minutes' | 'model'> | undefined {
  const [, span, model] = /^(five_hour|seven_day)(?:_([a-z]+))?$/.exec(name) ?? [];
  return span ? { minutes: span === 'five_hour' ? FIVE_HOURS : WEEK, ...(model && { model }) } : undefined;
}

function windowsIn(all: unknown, read: (entry: Json) => Pick<PlanWindow, 'used' | 'resetsAt'>): PlanWindow[] {
  return Object.entries(object(all)).flatMap(([name, entry]) => {
    const span = spanOf(name);
    return span && typeof object(entry).utilization === 'number' ? { ...span, ...read(object(entry)) } : [];
  });
}

export const isExtraUsage = (info: Json) => info.isUsingOverage === true || info.overageInUse === true;

/** From the `rate_limit_info` of an event in a wake on this model. Extra usage always gives a window that binds it. */
export function windowsOfEvent(info: Json, now: number, modelInUse = ''): PlanWindow[] {
  const windows = windowsIn(info.unifiedWindows, (entry) => ({
    used: amount(entry.utilization),
    resetsAt: amount(entry.resetsAt) * 1000,
  }));
  if (!isExtraUsage(info)) return windows;
  // The event may not say which window is used up, or for how long.
  const reset = amount(info.resetsAt) * 1000;
  const left = reset > now ? reset - now : FIVE_HOURS * MINUTE;
  const { minutes = left > FIVE_HOURS * MINUTE ? WEEK : FIVE_HOURS, model } = spanOf(text(info.rateLimitType)) ?? {};
  const resetsAt = now + Math.min(left, minutes * MINUTE);
  // An alias, such as `best`, does not show which model it stands for.
  const paid = { minutes, ...(model && modelInUse.includes(model) && { model }), used: 1, resetsAt, isPaid: true };
  return [...windows.filter((each) => nameOfWindow(each) !== nameOfWindow(paid)), paid];
}

export const USAGE_FLAGS = [
  ...['-p', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose', '--no-session-persistence'],
  ...['--strict-mcp-config', '--setting-sources', '', '--tools', ''],
];

/** `program` is the CLI with those flags. The CLI is given no prompt, so it calls no model. */
export async function askWindows(runner: ProgramRunner, program: Program): Promise<PlanWindow[]> {
  // With this variable the CLI would not fetch the usage, so the other traffic is switched off piece by piece.
  const { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: _quiet, ...env } = program.env ?? {};
  const request = {
    type: 'control_request',
    request_id: 'usage',
    request: { subtype: 'get_usage', skip_behaviors: true },
  };
  let windows: PlanWindow[] = [];
  await runner.run({
    ...program,
    env: { ...env, DISABLE_TELEMETRY: '1', DISABLE_ERROR_REPORTING: '1' },
    withhold: [...(program.withhold ?? []), 'CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC'],
    input: `${JSON.stringify(request)}\n`,
    onLine(line) {
      const { type, response } = object(parseJson(line));
      if (type !== 'control_response') return;
      windows = windowsIn(object(object(response).response).rate_limits, (entry) => ({
        used: amount(entry.utilization) / 100,
        resetsAt: Date.parse(text(entry.resets_at)),
      }));
    },
  });
  return windows;
}
