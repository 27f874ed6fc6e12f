// The `log` command, and the summary of a wake that `show` builds on.

import { formatUsd } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { columns, oneLine } from '../../base/text/text.ts';
import { operation } from '../../kernel/api/operation.ts';
import { dateOf, findWake, UNKNOWN_USAGE, type WakeRecord, wakesBackwards } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { readSetbacks } from '../../kernel/home/record-order.ts';

export function wakeData({ start, end, undoneAt }: WakeRecord) {
  const { id, at, kind, subject = null, parent = null, cause, engine, model, reserved } = start;
  const { outcome = null, reason = null, summary = null, usage = UNKNOWN_USAGE, held = [], notes = [] } = end ?? {};
  const ended = {
    endedAt: end?.at ?? null,
    outcome,
    reason,
    summary,
    usage,
    charged: end?.charged ?? reserved,
    landed: end?.landed ?? 0,
    held,
    notes,
    troubles: end?.troubles ?? [],
    workspaces: end?.workspaces ?? [],
    hosts: end?.hosts ?? [],
  };
  return {
    id,
    at,
    kind,
    subject,
    parent,
    cause,
    engine,
    model,
    ...ended,
    nextWakeAt: end?.nextWakeAt ?? null,
    undone: Boolean(undoneAt),
  };
}

/** One wake as `log --json` gives it and the dashboard lists it: its start and end rows in the ledger, flattened. */
export type WakeData = ReturnType<typeof wakeData>;

export function describeOutcome({ end, undoneAt }: WakeRecord): string {
  return `${end?.outcome ?? 'not landed'}${undoneAt ? ', undone' : ''}`;
}

/** Newest first. */
function pageOfWakes(home: Home, limit: number, before: string | undefined): WakeRecord[] {
  const isDate = /^\d{4}-\d\d-\d\d$/.test(before ?? '');
  if (before !== undefined && !isDate && !/^[\w-]{4,18}$/.test(before))
    throw new Refusal("`before` must be a wake's id, or a date such as 2026-03-14.", undefined, 'usage');
  const last = before === undefined || isDate ? undefined : findWake(home, before).start.id;
  // Unless the clock was ever put back, the ledger's dates are in order, and the days after that wake's need not be
  // read.
  const lastDay = last && readSetbacks(home).length === 0 ? dateOf(last) : undefined;
  const isWanted = (date: string) => (isDate ? date < String(before) : !lastDay || date <= lastDay);
  const found: WakeRecord[] = [];
  let hasPassedLast = last === undefined;
  for (const wake of wakesBackwards(home, isWanted)) {
    if (hasPassedLast && found.push(wake) >= limit) break;
    hasPassedLast ||= wake.start.id === last;
  }
  return found.slice(0, limit);
}

export const log = operation({
  name: 'log',
  summary: 'List recent wakes, newest first.',
  help: { heading: 'review' },
  page: { reads: ['limit', 'before'] },
  parameters: {
    limit: { help: 'How many; 20 if left out.', type: 'count', optional: true },
    before: { help: 'Only those before this wake, or this date.', optional: true },
  },
  read({ home }, { limit = 20, before }) {
    const wakes = pageOfWakes(home, limit, before);
    const rows = wakes.map((wake) => {
      const { start, end } = wake;
      const files = end ? `${end.landed}${end.held.length > 0 ? ` +${end.held.length} held` : ''}` : '';
      return [
        start.id,
        start.kind,
        describeOutcome(wake),
        formatUsd(end?.usage.usd ?? null),
        files,
        oneLine(end?.summary ?? start.cause, 70),
      ];
    });
    const text =
      rows.length > 0
        ? columns([['WAKE', 'KIND', 'OUTCOME', 'COST', 'FILES', 'SUMMARY'], ...rows])
        : before
          ? 'There was no wake before that.'
          : 'There has been no wake yet.';
    return { data: wakes.map(wakeData), text };
  },
});
