import { identify } from '../../base/system/processes.ts';
import { randomHex } from '../../base/system/runtime.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { iso, wallClock } from '../../base/time/time.ts';
import type { Engine } from '../api/engine.ts';
import { commitDerived, type Feature, keysInView, type Launch, type Permit } from '../api/feature.ts';
import type { Kind } from '../api/kind.ts';
import { type Briefing, compose, type Section } from '../api/section.ts';
import { allowance, type Claimant, shareOf } from '../budget/allowance.ts';
import { keepDaySums } from '../budget/day-sums.ts';
import { type Amounts, appendRow, ledgerPath, type Purpose, type StartRow } from '../budget/ledger.ts';
import { readPlan } from '../budget/plan-readings.ts';
import type { Drawer } from '../budget/plan-windows.ts';
import { readSpending } from '../budget/read-spending.ts';
import type { Desk } from '../gate/desk.ts';
import type { Home } from '../home/home.ts';
import { withRepair } from '../home/repair.ts';
import { repairUnderMutex, type Transaction, transact } from '../home/transaction.ts';
import { fallbackWake } from '../records/chain.ts';
import type { Progress, RunFolder } from '../records/run-folder.ts';
import { loadSchedule, requireUnpaused, type Schedule, writeSchedule } from '../records/schedule.ts';
import { deskAt, isNight, NIGHT_RUNS, runOf, seatOf } from '../records/slots.ts';
import { storeReceipt } from '../records/transcripts.ts';
import { requireEnough, type SandboxStatus } from '../sandbox/sandbox.ts';
import { askPlans, chooseEngine } from './engine-choice.ts';
import { sectionsFor } from './sections.ts';
import { markSection, newMark } from './steering.ts';

/** What sets one wake apart from the others of its kind. */
export interface Assignment extends Pick<Claimant, 'own' | 'isFree' | 'isPunctual'> {
  subject: string;
  vault?: string;
  sections?: Section[];
  /** For its kind's `judge`. */
  data?: unknown;
  /** In place of the home's engines. */
  engine?: Engine;
  parent?: { id: string; left: Omit<Amounts, 'wakes'> };
  /** Adds to the commit that reserves it. */
  claim?(tx: Transaction, wake: StartRow): void;
  /** Adds to the desk, once that is laid. */
  furnish?(desk: Desk): void;
}

export interface Call {
  assignment?: Assignment;
  /** The caller holds this seat already. */
  seat?: number;
  kind: Kind;
  purpose: Purpose;
  /** How it draws on a plan, if not as its purpose says. */
  drawer?: Drawer;
  /** Why now, in words. */
  cause: string;
  features: Feature[];
  /** The engines that this same call has found limited or logged out. */
  tried?: string[];
}

export interface Reservation {
  wake: StartRow;
  engine: Engine;
  briefing: Briefing;
  /** The keys of the arrivals that there were before its briefing. */
  seen: string[];
  /** Stands before what it is told as it runs, if its kind listens. */
  mark: string | undefined;
  sandbox: SandboxStatus;
  run: RunFolder;
  progress: Progress;
  desk: Desk;
  laid: Promise<void>;
  permit: Permit | undefined;
}

function newId(home: Home): string {
  const stamp = wallClock(home.now(), home.settings.timezone).slice(0, 16).replace(/[-:]/g, '').replace(' ', '-');
  for (;;) {
    const id = `${stamp}-${randomHex(home.runtime, 4)}`;
    if (!home.text(ledgerPath(id))?.includes(id)) return id;
  }
}

function requireLeave(home: Home, schedule: Schedule, { kind, purpose, features, assignment }: Call): void {
  if (!kind.isForBuds) home.requireKeeper();
  home.requireValidSettings();
  for (const feature of features) feature.requireSound?.(home);
  if (assignment?.parent) return;
  if (!kind.ignoresPause) requireUnpaused(schedule);
  if (purpose !== 'night' && isNight(home)) throw new Refusal(NIGHT_RUNS, undefined, 'busy');
}

/**
 * Passes the budget gate, builds the briefing, and commits the reservation with a fallback wake. Whatever refuses
 * the wake does so here, before anything is stored or spent.
 */
export async function reserve(home: Home, call: Call, probe: Promise<SandboxStatus>): Promise<Reservation> {
  const { features, assignment } = call;
  const admit = features.find((feature) => feature.admit)?.admit;
  const desk = deskAt(home, seatOf(call));
  await askPlans(home, call, probe);
  let permit: Permit | undefined;
  let laid: Promise<void> | undefined;
  try {
    const reservation = await commitReservation(home, call, probe, {
      async admit(launch) {
        permit = await admit?.(home, launch);
        return permit?.granted ?? launch.granted;
      },
      // The desk is laid while the briefing is made and git commits. If that fails, the failure is the wake's ending.
      begin(base) {
        if (!assignment?.vault) laid = withRepair(home, () => desk.lay(base), repairUnderMutex);
        laid?.catch(() => {});
      },
    });
    // In a fleet, a reservation that only this machine knew of would die with it.
    await home.runtime.lease?.publish();
    const furnished = Promise.resolve(laid).then(() => assignment?.furnish?.(desk));
    furnished.catch(() => {});
    return { ...reservation, desk, laid: furnished, permit };
  } catch (error) {
    // Nothing has run there, so what earlier wakes built may stay.
    await laid?.then(() => desk.clear([])).catch(() => {});
    await permit?.cancel();
    throw error;
  }
}

interface Steps {
  admit(launch: Launch): Promise<Amounts>;
  begin(base: string): void;
}

function commitReservation(
  home: Home,
  call: Call,
  probe: Promise<SandboxStatus>,
  { admit, begin }: Steps,
): Promise<Omit<Reservation, 'permit' | 'desk' | 'laid'>> {
  return transact(home, async (tx) => {
    const schedule = await loadSchedule(tx);
    requireLeave(home, schedule, call);
    const { settings } = home;
    const now = home.now();
    const { kind, purpose, cause, features, assignment } = call;
    const { subject, parent, own, isFree, isPunctual } = assignment ?? {};
    const engine = assignment?.engine ?? chooseEngine(home, schedule, call);

    keepDaySums(home);
    const spending = readSpending(home, now, settings.timezone);
    const claimant = { ...kind, own, isFree, isPunctual };
    const decision = parent
      ? shareOf(settings, parent.left, claimant)
      : allowance(settings, spending, purpose, now, claimant);
    if ('refused' in decision) {
      throw new Refusal(
        decision.refused,
        'until' in decision ? `There is room again at ${home.when(decision.until)}.` : undefined,
      );
    }

    await commitDerived(tx, features);
    const id = newId(home);
    const launch = { id, engine, granted: decision.granted, metering: engine.metering, isFree: Boolean(isFree) };
    const granted = parent ? decision.granted : await admit(launch);
    const base = (await home.repository.head()) ?? '';
    begin(base);
    // Before the briefing: something that arrives in between then causes one more wake, and is never missed.
    const seen = keysInView(features, home);
    const occasion = {
      home,
      features,
      kind,
      subject,
      id,
      cause,
      granted,
      metering: engine.metering,
      plan: readPlan(engine),
      spending,
      seen: schedule.seen,
      tx,
    };
    const mark = kind.listens && !isFree ? newMark(home.runtime, id) : undefined;
    const added = [...(assignment?.sections ?? []), ...(mark ? [markSection(mark)] : [])];
    const briefing = await compose(sectionsFor(kind, features, added), occasion);
    const sandbox = requireEnough(home, await probe, engine.inProcess);

    const wake: StartRow = {
      event: 'start',
      id,
      at: iso(now),
      kind: kind.name,
      depth: kind.depth,
      subject,
      parent: parent?.id,
      seat: call.seat || undefined,
      vault: assignment?.vault,
      purpose,
      cause,
      engine: engine.title ?? engine.kind,
      engineId: engine.id,
      model: engine.model,
      metering: engine.metering,
      base,
      reserved: granted,
    };
    const run = runOf(home, wake);
    const progress = run.begin(identify(process.pid));
    if (assignment?.data) run.assign(assignment.data);
    assignment?.claim?.(tx, wake);
    for (const feature of features) feature.onReserve?.(home, wake, run);
    appendRow(tx, wake);
    if (!wake.vault) storeReceipt(tx, { id, ...briefing.receipt, sandbox });
    const link = kind.isChained && { next: fallbackWake(settings, now), seen, asked: undefined };
    writeSchedule(tx, { ...schedule, ...link, open: [...schedule.open, wake] });
    await tx.commit(`Reserve wake ${id}`, 'selfsame');
    return { wake, engine, briefing, seen, mark, sandbox, run, progress };
  });
}
