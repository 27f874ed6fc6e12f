import { utimesSync } from 'node:fs';
import { hasLanes } from '../bifrost/gather.ts';
import { removeAll, writeWhole } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { KEEPER_FILE, parseKeeperRecord } from '../home/keeper.ts';
import { acquire } from '../home/locks.ts';
import { formatDuration, HOUR, MINUTE, SECOND } from '../home/quantity.ts';
import { explain, Refusal } from '../home/refusal.ts';
import { oneLine } from '../home/text.ts';
import { iso } from '../home/time.ts';
import { type Transaction, transact } from '../home/transaction.ts';
import { originOf } from '../keeper/lease.ts';
import { publish } from '../keeper/publish.ts';
import { identify } from '../sandbox/processes.ts';
import { NIGHT_PULSE, type NightPulse, nightPulse, openWakes } from '../schedule/pulse.ts';
import { describeRecovery } from '../schedule/report.ts';
import { afterLanding } from '../wake/desk-commands.ts';
import type { Driver } from '../wake/feature.ts';
import type { Landed } from '../wake/land.ts';
import { atSeat } from '../wake/recover.ts';
import { SIDE_SEATS, WRITER } from '../wake/seats.ts';
import { hasBacklog } from './backlog.ts';
import { completeNote } from './morning-note.ts';
import {
  allSteps,
  endedNight,
  hasChangedSince,
  latestNight,
  type Night,
  newNightId,
  nightsBackwards,
  type Step,
  stepOf,
  writeNight,
} from './record.ts';
import { type Report, skipped, type Tonight } from './stage.ts';
import { STAGES, waking } from './stages.ts';

/** A stage that takes its runner down this often is given up, so that the agent can wake. */
const MOST_TRIES = 3;
const LINES_KEPT = 20;

export interface Occasion {
  cause: string;
  /** At the owner's hour, a night is recorded even if it finds nothing to do. */
  isScheduled?: boolean;
  review?: boolean;
}

export type NightResult = { night: Night; isRepeat?: true };

export function describeStep({ name, status, evidence, faults, warnings }: Step): string {
  const lines = [...faults, ...evidence, ...warnings.map((text) => `Note: ${text}`)];
  return `${name.padEnd(14)}${(status === 'failed' ? 'FAILED' : status).padEnd(9)}${lines.join(`\n${' '.repeat(23)}`)}`;
}

function stepFrom(
  home: Home,
  name: string,
  { evidence, faults = [], warnings = [], isSkipped, artefact }: Report,
): Step {
  const secrets = home.secrets();
  const clean = (lines: string[]) => [
    ...lines.slice(0, LINES_KEPT).map((line) => oneLine(secrets.redact(line), 1500)),
    ...(lines.length > LINES_KEPT ? [`And ${lines.length - LINES_KEPT} more.`] : []),
  ];
  const status = faults.length > 0 ? 'failed' : isSkipped ? 'skipped' : 'done';
  return {
    name,
    status,
    at: iso(home.now()),
    evidence: clean(evidence),
    faults: clean(faults),
    warnings: clean(warnings),
    artefact,
  };
}

/** Tells `status` and the watchdog where the night is. Returns how often this step has now been begun. */
function beat(home: Home, night: string, stage: string, before: NightPulse | undefined): number {
  const tries = before?.night === night && before.stage === stage ? before.tries + 1 : 1;
  writeWhole(home.state(NIGHT_PULSE), JSON.stringify({ process: identify(process.pid), night, stage, tries }));
  return tries;
}

async function momentNow(home: Home): Promise<Night['since']> {
  return { at: iso(home.now()), commit: (await home.repository.head()) ?? '' };
}

/** It rises whenever the writer may be on another machine. */
const epochOf = (home: Home) =>
  (parseKeeperRecord(home.text(KEEPER_FILE)).epoch ?? 0) + (home.runtime.lease?.epoch ?? 0);

async function begin(home: Home, last: Night | undefined, { cause, review = false }: Occasion): Promise<Night> {
  const birth = async () => {
    const { text } = await home.repository.git([
      'log',
      '--first-parent',
      '--max-parents=0',
      '--format=%H %ct',
      'HEAD',
      '--',
    ]);
    const [commit = '', seconds] = text.split(' ');
    return { commit, at: iso(Math.min(Number(seconds) * SECOND, home.now())) };
  };
  return {
    ...{
      id: newNightId(home),
      cause,
      epoch: epochOf(home),
      startedAt: iso(home.now()),
      endedAt: null,
      previous: last?.id ?? null,
    },
    ...{ since: last?.until ?? (await birth()), until: null, review, resumed: 0, stages: [], waking: null },
  };
}

/** A night has ended well today, and nothing has happened since. */
async function isDoneAlready(home: Home, last: Night): Promise<boolean> {
  const isToday = last.id.startsWith(home.today()) && allSteps(last).every(({ status }) => status !== 'failed');
  if (!isToday || !last.waking || hasLanes(home) || (hasBacklog(home) && home.settings['night.batches'] > 0))
    return false;
  const { text } = await home.repository.git(['rev-list', '-n', '1', 'HEAD', '--', 'ledger/night.json']);
  return !(await hasChangedSince(home, text));
}

async function runStages(tonight: Tonight, crashed: NightPulse | undefined): Promise<void> {
  const { home, night, signal, say } = tonight;
  const attempt = async (name: string, work: () => Promise<Report> | Report): Promise<Report> => {
    signal.throwIfAborted();
    const isHopeless = beat(home, night.id, name, crashed) > MOST_TRIES;
    if (isHopeless)
      return { evidence: [], faults: [`It was cut short ${MOST_TRIES} times, and is given up for this night.`] };
    try {
      return await work();
    } catch (error) {
      signal.throwIfAborted();
      return { evidence: [], faults: [explain(error)] };
    }
  };
  const record = (subject: string, write?: (tx: Transaction) => void) =>
    transact(home, (tx) => {
      write?.(tx);
      writeNight(tx, night);
      return tx.commit(`Night ${night.id}: ${subject}`, 'selfsame');
    });

  for (const stage of STAGES.filter(({ name }) => !stepOf(night, name))) {
    const report = await attempt(stage.name, () => stage.run(tonight));
    const step = stepFrom(home, stage.name, report);
    night.stages.push(step);
    // Finding again that there is nothing to do costs nothing, so that waits for the next commit.
    if (step.status !== 'skipped') await record(`${step.name} ${step.status}`, report.write);
    say(describeStep(step));
  }

  night.until = await momentNow(home);
  const woken = stepFrom(home, 'waking', await attempt('waking', () => waking(tonight)));
  night.waking = woken;
  signal.throwIfAborted();
  const note = await completeNote(tonight).catch((error) => {
    woken.status = 'failed';
    woken.faults.push(
      oneLine(home.secrets().redact(`The morning note could not be completed: ${explain(error)}`), 500),
    );
    return undefined;
  });
  night.endedAt = iso(home.now());
  await record('awake', note);
  say(describeStep(woken));
}

/**
 * What another keeper's or worker's stages left is on its machine, so its night is not resumed. Returns whether so many
 * have ended that way that the night itself may be what takes them down.
 */
async function closeAnothers(tx: Transaction): Promise<boolean> {
  const { home } = tx;
  home.requireValidSettings();
  const open = latestNight(tx);
  if (!open || open.endedAt || open.epoch === epochOf(home)) return false;
  let cutShort = 1;
  for (const earlier of nightsBackwards(tx)) if (earlier.waking || ++cutShort >= MOST_TRIES) break;
  const faults = [`It was cut short ${MOST_TRIES} times in a row, and is given up until the next night.`];
  const waking = cutShort >= MOST_TRIES ? stepFrom(home, 'waking', { evidence: [], faults }) : null;
  writeNight(tx, { ...open, endedAt: iso(home.now()), until: open.since, waking });
  await tx.commit(`Night ${open.id}: left unfinished by the last keeper`, 'selfsame');
  return Boolean(waking);
}

async function underLocks(
  driver: Driver,
  occasion: Occasion,
  awaited: string[],
  crashed?: NightPulse,
): Promise<NightResult> {
  const { home, signal, say } = driver;
  const isGivenUp = await transact(home, closeAnothers);
  const last = latestNight(home);
  if (last && isGivenUp && occasion.isScheduled) return { night: last };
  if (last?.endedAt && !occasion.isScheduled && (await isDoneAlready(home, last))) {
    const stages = STAGES.map(({ name }) => stepFrom(home, name, skipped(`Done already, in the night of ${last.id}.`)));
    return { night: { ...last, stages }, isRepeat: true };
  }
  const isOpen = last && !last.endedAt;
  const night = isOpen
    ? { ...last, resumed: last.resumed + 1, review: last.review || Boolean(occasion.review) }
    : await begin(home, last, occasion);
  say(
    isOpen
      ? `The night of ${night.id} goes on, after ${night.stages.at(-1)?.name}.`
      : `The night of ${night.id}: ${night.cause}.`,
  );
  try {
    await runStages({ ...driver, night, previous: endedNight(home, night.previous), awaited }, crashed);
  } catch (error) {
    if (!signal.aborted) throw error;
    return { night: { ...night, waking: null } };
  }
  // So that the remote has the end of the record too. If this fails, the next sync carries it.
  const remote = stepOf(night, 'sync')?.status === 'done' ? originOf(home, { signal }) : undefined;
  if (remote) await publish(home, remote).catch(() => {});
  return { night };
}

/** Waits for the running wakes, landing any that crashed. No other can start, since the caller holds the night's lock. */
async function inQuiet<T>(driver: Driver, work: (awaited: string[]) => Promise<T>): Promise<T> {
  const { home, features, signal, say } = driver;
  const running = openWakes(home).filter(({ state }) => state !== 'orphaned');
  const awaited = running.map(({ wake }) => wake.id);
  if (awaited.length > 0) say(`Waiting for ${awaited.join(', ')} to end. No other wake starts.`);
  const patience = Math.max(0, ...running.map(({ wake }) => wake.reserved.minutes * MINUTE)) + HOUR;
  const deadline = performance.now() + patience;
  const sit = async <R>(seat: number, seated: () => Promise<R> | R): Promise<R> => {
    while (!signal.aborted && performance.now() < deadline) {
      const sat = await atSeat(driver, seat, (recovered: Landed[]) => {
        for (const each of recovered) say(describeRecovery(each));
        return seated();
      });
      if (sat) return sat.result;
    }
    const why = signal.aborted ? 'it was told to stop' : `a wake was still running after ${formatDuration(patience)}`;
    throw new Refusal(`The night did not begin: ${why}.`, undefined, 'busy');
  };
  return sit(WRITER, async () => {
    for (const seat of SIDE_SEATS) await sit(seat, () => {});
    await afterLanding(home, features, signal);
    return work(awaited);
  });
}

/** Runs a night, or the rest of one that was cut short. If `signal` aborts, the night that it returns has not ended. */
export async function runNight(driver: Driver, occasion: Occasion): Promise<NightResult> {
  const { home } = driver;
  home.requireKeeper();
  home.requireValidSettings();
  const crashed = nightPulse(home);
  const lock = await acquire(home.lockPath('night'), SECOND / 2);
  if (!lock) throw new Refusal('A night is running already.', '`selfsame status` shows it.', 'busy');
  const path = home.state(NIGHT_PULSE);
  const beating = setInterval(() => {
    try {
      utimesSync(path, new Date(), new Date());
    } catch {
      // It is written with the first stage.
    }
  }, 5 * SECOND);
  try {
    const result = await inQuiet(driver, (awaited) => underLocks(driver, occasion, awaited, crashed));
    removeAll(path);
    return result;
  } finally {
    clearInterval(beating);
    lock.release();
  }
}
