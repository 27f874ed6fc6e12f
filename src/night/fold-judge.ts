// A fold lands whole, with its cursor, or is held whole: its deletions make sense only with its additions.
import { listHeld, removeHeld } from '../gate/held.ts';
import { pinnedItems } from '../gate/pins.ts';
import { inLandingOrder, reconcile } from '../gate/reconcile.ts';
import type { Hold, Verdict } from '../gate/review.ts';
import { zoneOf } from '../gate/zones.ts';
import { plural } from '../home/quantity.ts';
import { explain } from '../home/refusal.ts';
import { nameSome, oneLine } from '../home/text.ts';
import { iso } from '../home/time.ts';
import { Transaction } from '../home/transaction.ts';
import { KERNEL_FILE } from '../memory/hot.ts';
import { recordOrigins } from '../memory/origins.ts';
import { View } from '../memory/view.ts';
import { tierOf } from '../search/tiers.ts';
import { type Facts, wasStoppedFromOutside } from '../wake/account.ts';
import { allRules } from '../wake/feature.ts';
import type { Judgement, Trial } from '../wake/kinds.ts';
import { deskAt, seatOf } from '../wake/seats.ts';
import { takeFromBacklog, type Waiting } from './backlog.ts';
import { checkCitations, checkIdentifiers, checkLoss, citedIn, lossLimit, sortNotes } from './fold-checks.ts';
import { ALL_WELL, appendFold, type FoldRow, findFold, readFoldState, writeFoldState } from './fold-record.ts';
import { askProbes, readProbes } from './probes.ts';

/** What a fold was given. */
export interface FoldJob {
  wakes: Waiting[];
  proposals: string;
  /** The notes that earlier folds of this night deleted or gutted. */
  lostTonight: number;
  review: boolean;
}

type Found = Pick<FoldRow, 'reasons' | 'lost' | 'forgotten'>;

const REASONS_KEPT = 12;
const STRAY = 'a fold writes only notes, the journal, the principles and the kernel, so this was set aside';

function isFoldsOwn(path: string): boolean {
  return tierOf(path) === 'cool' ? zoneOf(path) === 'wake' : ['journal', 'self', 'covenant'].includes(zoneOf(path));
}

/** A new pin or promise only waits for the owner. Anything else of its own that the gate holds is a fault. */
function sinks({ tx, wake }: Trial, { files, isProposal }: Hold): boolean {
  const [file] = files.filter(({ path }) => isFoldsOwn(path));
  if (!file || !isProposal) return Boolean(file);
  if (file.path !== KERNEL_FILE) return false;
  const kept = pinnedItems(deskAt(tx.home, seatOf(wake)).tree.read(file).blob);
  return pinnedItems(tx.blob(KERNEL_FILE)).some((item) => !kept.includes(item));
}

async function examine({ tx, features }: Trial, job: FoldJob, changes: Verdict['passed']): Promise<Found> {
  const { home } = tx;
  const merged = new Transaction(home, tx.uncommitted);
  const conflicts: string[] = [];
  for (const change of inLandingOrder(changes)) {
    const reason = await reconcile(merged, change, allRules(features));
    if (reason) conflicts.push(`${change.path}: ${reason}`);
  }
  const [before, after] = [
    new View(home),
    new View(home, new Map(changes.map(({ path }) => [path, merged.text(path)]))),
  ];
  const probes = readProbes(home);
  const [was, is] = [await askProbes(before, probes), await askProbes(after, probes)];
  const forgotten = probes.filter((_, at) => was[at] && !is[at]);
  const counted = await before.look((database) =>
    database.one<{ notes: number }>("SELECT count(*) AS notes FROM files WHERE tier = 'cool'"),
  );
  const sorted = sortNotes(changes);
  const allowed = Math.max(0, lossLimit(home, (counted.found?.notes ?? 0) + job.lostTonight) - job.lostTonight);
  const shown = { wakes: job.wakes.map(({ id }) => id), proposals: job.proposals };
  return {
    reasons: [
      ...checkLoss(changes, sorted, allowed),
      ...forgotten
        .filter(({ required }) => required)
        .map(({ question }) => `memory would no longer answer the required probe "${oneLine(question, 120)}"`),
      ...checkCitations(home, features, changes, sorted),
      ...(await checkIdentifiers(home, features, changes, sorted, shown)),
      ...conflicts,
    ],
    lost: sorted.lost.map(({ path }) => path),
    forgotten: forgotten.map(({ question }) => oneLine(question, 120)),
  };
}

/** What a stranger told a wake must not become the agent's own work by passing through a fold. */
function carryExposure({ tx, wake }: Trial, job: FoldJob, landed: string[]): void {
  const entries = landed.flatMap((path) => {
    const text = (tierOf(path) === 'cool' && tx.text(path)) || '';
    const exposed = job.wakes.find(({ id, exposedTo }) => exposedTo && citedIn(text).includes(id));
    const from = `wake ${exposed?.id}, which had read ${exposed?.exposedTo}`;
    return exposed
      ? { path, text, origin: { by: wake.id, source: 'outside' as const, from, at: iso(tx.home.now()) } }
      : [];
  });
  recordOrigins(tx, entries);
}

function record({ tx }: Trial, row: FoldRow): void {
  const state = readFoldState(tx);
  appendFold(tx, row);
  if (row.result === 'cut' && !row.held) return;
  // This one was made from the same wakes. The older stays in git history.
  const older = findFold(tx, state.last)?.held;
  if (older && older !== row.held && listHeld(tx).some(({ id }) => id === older)) removeHeld(tx, { id: older });
  const failures = state.failures + Number(row.result === 'held' || row.result === 'failed');
  writeFoldState(tx, row.result === 'landed' ? ALL_WELL : { failures, last: row.id });
  if (row.result === 'landed') takeFromBacklog(tx, row.wakes);
}

function resultOf({ finished }: Trial, { ending }: Facts, isSound: boolean, isHeld: boolean): FoldRow['result'] {
  if (finished) return !isSound ? 'held' : isHeld ? 'review' : 'landed';
  return wasStoppedFromOutside(ending) ? 'cut' : 'failed';
}

export async function judgeFold(trial: Trial): Promise<Judgement> {
  const { tx, wake, run, verdict, finished } = trial;
  const job = run.assignment<FoldJob>() ?? { wakes: [], proposals: '', lostTonight: 0, review: false };
  const own = verdict.passed.filter(({ path }) => isFoldsOwn(path));
  const strays = verdict.passed
    .filter((change) => !own.includes(change))
    .map(({ path, file }): Hold => ({ path, reason: STRAY, files: [file], outside: false }));
  const sinking = verdict.held.filter((hold) => sinks(trial, hold));

  const nothing: Found = { reasons: [], lost: [], forgotten: [] };
  const found = !finished
    ? { ...nothing, reasons: ['it did not finish'] }
    : own.length === 0
      ? nothing
      : await examine(trial, job, own).catch((error) => ({
          ...nothing,
          reasons: [`it could not be checked: ${explain(error)}`],
        }));
  const all = [...sinking.map(({ path, reason }) => `${path}: ${reason}`), ...found.reasons];
  const secrets = tx.home.secrets();
  const reasons = all.slice(0, REASONS_KEPT).map((reason) => oneLine(secrets.redact(reason), 400));
  if (all.length > reasons.length) reasons.push(`and ${plural(all.length - reasons.length, 'more reason')}`);

  const isHeld = reasons.length > 0 || (job.review && own.length > 0);
  const merged = sinking.filter(({ outside }) => !outside);
  const files = [...own.map(({ file }) => file), ...merged.flatMap((hold) => hold.files)];
  const why =
    reasons.length > 0 ? `the fold is held whole, because ${reasons.join('; ')}` : 'you asked to review this fold';
  const whole: Hold[] = isHeld && files.length > 0 ? [{ path: 'memory/', reason: why, files, outside: false }] : [];
  const others = [...verdict.held.filter((hold) => !merged.includes(hold)), ...strays];
  const unanswered = found.forgotten.map((question) => `"${question}"`);
  return {
    verdict: { ...verdict, passed: isHeld ? [] : own, held: [...whole, ...others] },
    isVoid: isHeld,
    notes: unanswered.length > 0 ? [`With this fold, memory no longer answers ${nameSome(unanswered, 5)}.`] : [],
    land(facts) {
      const notes = own.filter(({ path, after }) => tierOf(path) === 'cool' && after);
      carryExposure(trial, job, facts.landed);
      record(trial, {
        ...found,
        id: wake.id,
        result: resultOf(trial, facts, reasons.length === 0, isHeld),
        wakes: job.wakes,
        reasons: finished
          ? reasons
          : [`it ended as ${facts.ending.outcome}: ${facts.ending.reason ?? 'its desk was unreadable'}`],
        held: whole.length > 0 ? facts.held[0]?.id : undefined,
        paths: files.map(({ path }) => path),
        added: notes.filter(({ before }) => !before).map(({ path }) => path),
        changed: notes.filter(({ before }) => before).map(({ path }) => path),
      });
    },
  };
}
