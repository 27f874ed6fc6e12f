import { formatDuration, formatUsd, MINUTE } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { iso } from '../../base/time/time.ts';
import { allEngines } from '../../engines/registry.ts';
import { hasAlerts } from '../../features/alerts/alerts.ts';
import { checkUp } from '../../features/alerts/check-up.ts';
import { allNotices } from '../../features/alerts/notices.ts';
import { daemonState } from '../../features/scheduler/heartbeat.ts';
import { scheduleOverrideOf } from '../../features/scheduler/override.ts';
import { describePlan, nextWakeAt, plan, readSchedulerInputs } from '../../features/scheduler/plan.ts';
import { describeResult, progressPrinter } from '../../features/scheduler/report.ts';
import { vaultCall } from '../../features/vault/wake.ts';
import { TALK, WORK } from '../../features/wakes/kinds.ts';
import { operation, type ReadContext, type Reply } from '../../kernel/api/operation.ts';
import { forgetPlan, readPlan } from '../../kernel/api/plan-readings.ts';
import { type StartRow, UNKNOWN_USAGE } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import { openWakes } from '../../kernel/records/open-wakes.ts';
import { findLog } from '../../kernel/records/raw-log.ts';
import { loadSchedule, requireUnpaused, writeSchedule } from '../../kernel/records/schedule.ts';
import { runningWakes, runOf } from '../../kernel/records/slots.ts';
import { askPlans } from '../../kernel/wake/engine-choice.ts';
import { wake as runWake, type WakeResult } from '../../kernel/wake/wake.ts';
import { run } from './run.ts';

function outlook(home: Home): { nextWakeAt: string | null; line: string } {
  const inputs = readSchedulerInputs(home);
  const next = plan(inputs);
  const unattended =
    next && !inputs.schedule.paused && !home.isRunByWorkers && daemonState(home).state !== 'running'
      ? ' That needs the daemon: `selfsame run`.'
      : '';
  return {
    nextWakeAt: nextWakeAt(next),
    line: `Next wake: ${describePlan(home, next, inputs)}.${unattended}`,
  };
}

/** What `wake` and `talk` say of a wake that is over. */
async function conclude({ home }: ReadContext, result: WakeResult): Promise<Reply> {
  const { outcome, reason, landed, recovered, passedOver, reports } = result;
  const earlier = recovered.length + passedOver.length;
  const isEventful = outcome !== 'done' || landed?.end.held.length || earlier || hasAlerts(home);
  const notices = allNotices(home).map(({ text }) => text);
  if (landed && (isEventful || notices.length > 0)) await checkUp(home);
  const next = outlook(home);
  const log = landed ? findLog(home, landed.end.id) : null;
  const data = {
    id: landed?.end.id ?? null,
    outcome,
    reason,
    log,
    commit: landed?.commit ?? null,
    landed: landed?.paths ?? [],
    held: landed?.end.held ?? [],
    usage: landed?.end.usage ?? UNKNOWN_USAGE,
    nextWakeAt: next.nextWakeAt,
    notes: [...(landed?.end.notes ?? []), ...reports],
    workspaces: landed?.end.workspaces ?? [],
    recovered: recovered.map(({ end }) => end.id),
    passedOver: passedOver.map(({ end }) => ({ id: end.id, outcome: end.outcome })),
  };
  const whereToLook = outcome === 'failed' && log ? [`  All that it printed is in ${log}`] : [];
  const text = [describeResult(result), ...whereToLook, ...(landed ? [...notices, next.line] : [])].join('\n');
  return { data, text, failed: outcome !== 'done' };
}

async function askForWake({ home }: ReadContext): Promise<Reply> {
  await transact(home, async (tx) => {
    const schedule = await loadSchedule(tx);
    requireUnpaused(schedule);
    const asked = { ...schedule, asked: schedule.asked ?? iso(home.now()) };
    const inputs = { ...readSchedulerInputs(home), schedule: asked };
    if (!plan(inputs)) throw new Refusal(`Next wake: ${describePlan(home, null, inputs)}.`);
    writeSchedule(tx, asked);
    await tx.commit('Ask for a wake');
  });
  const { nextWakeAt, line } = outlook(home);
  const running = openWakes(home).find(({ wake, state }) => !wake.seat && state === 'running');
  return { data: { nextWakeAt }, text: running ? `${line} Wake ${running.wake.id} has to end first.` : line };
}

const wake = operation({
  name: 'wake',
  summary: 'Run one wake now, within the caps. Exits 0 only if its outcome is done.',
  parameters: {
    vault: { help: 'Work in this vault, and write nowhere else.', optional: true },
    queue: { help: 'Leave it to the daemon, which runs it as soon as it can, and exit at once.', type: 'flag' },
  },
  async owner(owner, { vault, queue }) {
    if (queue && vault !== undefined) throw new Refusal('A wake in a vault cannot be queued.', undefined, 'usage');
    if (queue) return askForWake(owner);
    const { home, say, interruption } = owner;
    const options = { signal: interruption(), watch: progressPrinter(home, say) };
    const call = { kind: WORK, purpose: 'owner', cause: 'the owner asked' } as const;
    if (vault !== undefined) {
      const { epilogue, ...job } = vaultCall(home, vault);
      const reply = await conclude(owner, await runWake(home, { ...options, ...call, ...job }));
      return { ...reply, text: [reply.text, epilogue((reply.data as { id: string }).id)].filter(Boolean).join('\n') };
    }
    const led = scheduleOverrideOf(home)?.wake({ ...options, home, say }, call.purpose, call.cause);
    return conclude(owner, await (led ?? runWake(home, { ...options, ...call })));
  },
});

function describeTalk({ id, engine, reserved, metering }: StartRow): string {
  const dollars = metering === 'live' ? ` or ${formatUsd(reserved.usd)}` : '';
  const limits = `It is stopped at ${formatDuration(reserved.minutes * MINUTE)}${dollars} (kinds.talk)`;
  return `Talk ${id} on ${engine}. ${limits}, and its work lands when you leave.`;
}

const talk = operation({
  name: 'talk',
  summary:
    "Talk with it in the engine's own interface, with its whole self loaded. When you leave, the work lands as a wake.",
  parameters: {},
  async owner(owner) {
    const { home, say } = owner;
    if (!owner.hasTerminal)
      throw new Refusal('`talk` needs a terminal.', 'From a script, use `selfsame send TEXT` and `selfsame wake`.');
    const conversation = new (await import('./talk-terminal.ts')).TalkTerminal(say);
    const result = await runWake(home, {
      ...{ conversation, kind: TALK, purpose: 'owner', cause: 'the owner wants to talk' },
      signal: AbortSignal.any([owner.interruption(), conversation.interrupted]),
      watch: (event) => event.type === 'started' && say(describeTalk(event.wake)),
    }).finally(() => conversation.close());
    if (result.outcome === 'busy') result.reason += ' `selfsame pause --now` stops it, and a talk runs during a pause.';
    return conclude(owner, result);
  },
});

const pause = operation({
  name: 'pause',
  summary: 'Start no more wakes until `resume`. Messages and directives still queue.',
  parameters: { now: { help: 'Also stop a running wake. Its work so far lands.', type: 'flag' } },
  async owner({ home }, { now }) {
    await transact(home, async (tx) => {
      const schedule = await loadSchedule(tx);
      writeSchedule(tx, { ...schedule, paused: schedule.paused ?? { at: iso(home.now()) } });
      await tx.commit('Pause');
    }).catch((error) => {
      // What keeps the pause from being written must not keep the owner from stopping a wake.
      const runs = now ? runningWakes(home) : [];
      for (const each of runs) each.askToStop();
      if (runs.length === 0) throw error;
      throw new Refusal(`The running wake is being stopped, but no pause is recorded yet. ${explain(error)}`);
    });
    const running = openWakes(home).filter(({ state }) => state === 'running');
    if (now) for (const { wake } of running) runOf(home, wake).askToStop();
    const fate = now ? 'is being stopped' : 'runs to its end; `selfsame pause --now` stops it';
    return {
      data: { paused: true },
      text: ['Paused.', ...running.map(({ wake }) => `Wake ${wake.id} ${fate}.`)].join(' '),
    };
  },
});

const resume = operation({
  name: 'resume',
  summary:
    'End a pause, and any back-off. If it is not paused, end the wait after a usage limit or a failed login too, and read the plan anew.',
  parameters: {},
  async owner({ home }) {
    const hadReading = allEngines(home).some(readPlan);
    const what = await transact(home, async (tx) => {
      const schedule = await loadSchedule(tx);
      const { paused, block } = schedule;
      // A pause is no evidence that a limit has lifted or a login is mended.
      const endsWait = block && (!paused || block.kind === 'transient');
      const retry = { at: iso(home.now()), cause: 'the owner resumed it', purpose: 'answer' } as const;
      const lifted = !paused && { outages: [] };
      writeSchedule(tx, { ...schedule, paused: null, ...lifted, ...(endsWait && { block: null, next: retry }) });
      await tx.commit('Resume');
      if (!paused) allEngines(home).forEach(forgetPlan);
      return paused || block || schedule.outages?.length ? 'Resumed.' : 'It was not paused.';
    });
    if (hadReading) await askPlans(home, { kind: WORK, purpose: 'self' });
    const next = outlook(home);
    return { data: { paused: false, nextWakeAt: next.nextWakeAt }, text: `${what} ${next.line}` };
  },
});

export const wakingOperations = [wake, talk, run, pause, resume];
