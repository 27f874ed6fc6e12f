// The /health and /metrics routes.

import { Hono } from 'hono';
import { formatMetrics, gauges, type Metric, PROMETHEUS_TYPE } from '../../base/text/prometheus.ts';
import { SECOND } from '../../base/text/quantity.ts';
import { currentConditions } from '../../features/alerts/health.ts';
import { allDecisions } from '../../kernel/api/decision.ts';
import { type Caller, callAsOwner } from '../../kernel/api/owner-call.ts';
import { DIMENSIONS } from '../../kernel/budget/spending.ts';
import { withToken } from './guards.ts';
import { outlineOf } from './outline.ts';
import type { Status } from './status.ts';

/** Figures only: nothing that the agent or the owner wrote. */
async function metricsOf(caller: Caller): Promise<Metric[]> {
  const status = (await callAsOwner(caller, 'status')).data as Status;
  const { caps } = outlineOf(caller.home);
  const { spend, lastWake, outbox, kernel } = status;
  const { metric, one } = gauges('selfsame_');
  const seconds = (instant: string | null | undefined) => Date.parse(instant ?? '') / SECOND;
  const budget = (day: typeof caps.day, month: typeof caps.month) => [
    ...DIMENSIONS.map((unit) => ({ value: day[unit], labels: { period: 'day', unit } })),
    { value: month.usd, labels: { period: 'month', unit: 'usd' } },
  ];
  const windows = status.plans.flatMap(({ engine, windows }) =>
    windows.map((each) => ({ ...each, labels: { engine, window: each.name } })),
  );
  return [
    one('healthy', 'Whether nothing keeps the agent from working.', status.healthy),
    one('daemon_running', 'Whether the daemon runs and makes progress.', status.daemon === 'running'),
    one('paused', 'Whether the owner has paused it.', status.paused),
    one('sandbox_active', 'Whether wakes run in the sandbox.', status.sandbox.active),
    one('wake_running', 'Whether a wake runs now.', status.openWake?.state === 'running'),
    one('next_wake_timestamp_seconds', 'When the next wake is due.', seconds(status.nextWakeAt)),
    one('last_wake_timestamp_seconds', 'When the last wake ended.', seconds(lastWake?.at)),
    one('last_wake_done', 'Whether its outcome was done.', lastWake ? lastWake.outcome === 'done' : undefined),
    metric('budget_used', 'What counts against each cap.', budget(spend.day.charged, spend.month.charged)),
    metric('budget_cap', 'The caps.', budget(caps.day, caps.month)),
    metric(
      'plan_used_ratio',
      "How much of a subscription's window is used.",
      windows.map(({ used, labels }) => ({ value: used, labels })),
    ),
    metric(
      'plan_reset_timestamp_seconds',
      'When that window resets.',
      windows.map(({ resetsAt, labels }) => ({ value: seconds(resetsAt), labels })),
    ),
    metric(
      'plan_reading_age_seconds',
      'How long ago the CLI said so.',
      status.plans.map(({ engine, readAt }) => ({
        value: caller.home.now() / SECOND - seconds(readAt),
        labels: { engine },
      })),
    ),
    metric('waiting', 'What waits for the owner.', [
      { value: allDecisions(caller.home).length, labels: { kind: 'decision' } },
      { value: outbox?.questions, labels: { kind: 'question' } },
      { value: outbox?.alerts, labels: { kind: 'alert' } },
      { value: outbox?.messages, labels: { kind: 'message' } },
    ]),
    one('inbox_messages', 'Messages that wait for the agent.', status.inbox),
    one('directives_open', 'Directives that are open or claimed.', status.directives?.open),
    one('kernel_bytes', 'The size of MEMORY.md.', kernel?.bytes),
    one('kernel_limit_bytes', 'Its limit.', kernel?.limit),
  ];
}

export function monitoring(caller: Caller): Hono {
  const { home } = caller;
  let last: { at: number; isHealthy: Promise<boolean> } | undefined;
  return new Hono()
    .get('/health', async (c) => {
      // This route needs no token, so the home is examined once a second at most.
      if (!last || performance.now() - last.at > SECOND) {
        const isHealthy = currentConditions(home).then((all) => !all.some(({ failing }) => failing));
        last = { at: performance.now(), isHealthy };
      }
      const healthy = await last.isHealthy;
      return c.json({ healthy }, healthy ? 200 : 503);
    })
    .get('/metrics', withToken(home, 'metrics'), async (c) =>
      c.body(formatMetrics(await metricsOf(caller)), 200, { 'Content-Type': PROMETHEUS_TYPE }),
    );
}
