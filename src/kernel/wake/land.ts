import { basename } from 'node:path';
import { MINUTE } from '../../base/text/quantity.ts';
import { oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { engineOf, usableEngines } from '../../engines/registry.ts';
import type { Ending } from '../api/engine.ts';
import { allOperations, allRules, arrive, type Feature } from '../api/feature.ts';
import { hasTool, kindNamed, lettersFolder } from '../api/kind.ts';
import type { Landing } from '../api/operation.ts';
import {
  appendRow,
  type EndRow,
  isPlainCommand,
  type StartRow,
  UNKNOWN_USAGE,
  type WorkspaceChange,
} from '../budget/ledger.ts';
import { charge, noAmounts } from '../budget/spending.ts';
import { repairDesk } from '../gate/desk-repair.ts';
import { type Review, review, type Verdict } from '../gate/review.ts';
import { zoneOf } from '../gate/zones.ts';
import type { Home } from '../home/home.ts';
import { withRepair } from '../home/repair.ts';
import { repairUnderMutex, transact } from '../home/transaction.ts';
import { appendFactualLetter, type Facts, STOPS, summarize } from '../records/account.ts';
import { type Appointed, nextLink, type Wish, wishOf } from '../records/chain.ts';
import { CONTACTS, hostNames } from '../records/contacts.ts';
import { isWork, wakeTrailer } from '../records/history.ts';
import { appendLetter } from '../records/letters.ts';
import { type Progress, type RunFolder, withoutContent } from '../records/run-folder.ts';
import { loadSchedule, writeSchedule } from '../records/schedule.ts';
import { deskAt, runOf, seatOf } from '../records/slots.ts';
import { compareSurveys, survey } from '../records/survey.ts';
import { storeTranscript } from '../records/transcripts.ts';
import { judge } from './judge.ts';
import { blameDesk, landFiles, UnreadableDesk } from './land-files.ts';

export interface Landed {
  end: EndRow;
  commit: string;
  paths: string[];
}

const NOTHING: Review = { touched: [], passed: [], held: [], ignored: [], unwanted: [], notes: [] };
const ORPHANED: Ending = { outcome: 'interrupted', reason: STOPS.orphaned };

/** Returns whether any request was progress. */
function landRequests(landing: Omit<Landing, 'report'>, run: RunFolder, features: Feature[], notes: string[]): boolean {
  let progress = false;
  const report: Landing['report'] = (text, options) => {
    notes.push(text);
    progress ||= options?.progress ?? false;
  };
  for (const { name, land } of allOperations(features)) {
    const requests = land ? run.requests(name) : [];
    if (requests.length > 0) land?.({ ...landing, report }, requests);
  }
  return progress;
}

function cost(wake: StartRow, progress: Progress | undefined): Pick<EndRow, 'usage' | 'charged'> {
  if (progress && !progress.launched) return { usage: { usd: 0, tokens: 0 }, charged: noAmounts() };
  const usage = isPlainCommand(wake) ? { usd: 0, tokens: 0 } : (progress?.usage ?? UNKNOWN_USAGE);
  return { usage, charged: charge(wake, usage, progress ? progress.elapsedMs / MINUTE : wake.reserved.minutes) };
}

/** The gate's verdict on the desk or, where there is none, a note that says why. */
type Work = { verdict: Verdict; notes: string[]; workspaces: WorkspaceChange[]; isUnread?: true };

function commitWake(home: Home, wake: StartRow, features: Feature[], work: Work, run: RunFolder): Promise<Landed> {
  const { notes, workspaces } = work;
  const { id } = wake;
  const [desk, kind] = [deskAt(home, seatOf(wake)), kindNamed(features, wake.kind, wake.subject)];
  const progress = run.progress();
  return transact(home, async (tx) => {
    const schedule = await loadSchedule(tx);
    const secrets = home.secrets();
    const { reason, ...rest } = progress?.ending ?? ORPHANED;
    const ending: Ending = { ...rest, reason: reason && oneLine(secrets.redactWords(reason), 500) };
    const events = run.events();
    const letter = run.requests<string>('letter').at(-1);

    const isDone = ending.outcome === 'done';
    const trial = { tx, features, wake, run, verdict: work.verdict, ending, finished: isDone && !work.isUnread };
    const judgement = await judge(trial);
    notes.push(...(judgement.notes ?? []));
    const files = await landFiles(tx, desk, judgement.verdict, allRules(features), id).catch(blameDesk);
    const { landed, held } = files;
    notes.push(...files.notes);
    const requests = <Request>(name: string) => run.requests<Request>(name);
    const ran = { start: wake, events, held: held.length };
    notes.push(...(await arrive({ tx, features, wake: id, landed, ran, requests })));
    const landing = { tx, wake, landed, held: held.map(({ path }) => path), finished: isDone && !judgement.isVoid };
    const asked = landRequests(landing, run, features, notes);
    const reported = (type: 'note' | 'trouble') =>
      events
        .flatMap((event) => (event.type === type ? event.text : []))
        .slice(0, 10)
        .map((text) => oneLine(secrets.redactCommand(text), 300));
    const troubles = reported('trouble');
    notes.push(...troubles, ...reported('note'));

    const facts: Facts = {
      id,
      ending,
      elapsedMs: progress?.elapsedMs,
      letter,
      landed,
      held,
      notes,
      events,
      workspaces,
    };
    judgement.land?.(facts);
    for (const feature of features) await feature.onLanding?.(tx, wake, facts, run);
    const letters = lettersFolder(kind, wake);
    if (letter) appendLetter(tx, letters, id, 'agent', letter);
    if (hasTool(kind, 'letter') && !isPlainCommand(wake) && !wake.vault) appendFactualLetter(tx, letters, facts);
    storeTranscript(tx, id, events);

    const wanted = run.requests<Wish | Appointed>('next').at(-1);
    const outcome = {
      ending,
      wish: wishOf(wanted, home.settings, home.now()),
      pace: kind.pace?.(home.settings),
      progress:
        asked ||
        judgement.isProgress ||
        workspaces.some(({ changed }) => changed) ||
        landed.some((path) => isWork(path) && zoneOf(path) !== 'journal'),
      journaled: landed.some((path) => zoneOf(path) === 'journal'),
      hasOpenWork: features.some((feature) => feature.hasOpenWork?.(tx)),
      purpose: wake.purpose,
      isChained: Boolean(kind.isChained),
      hasAnswered: Boolean(progress?.usage.tokens),
      engine: wake.engineId ?? engineOf(home).id,
      engines: usableEngines(home).map((engine) => engine.id),
    };
    const link = nextLink(schedule, outcome, home.settings, home.now());
    const times = { ...(kind.isChained && { lastWake: iso(home.now()) }), ...(typeof wanted === 'object' && wanted) };
    writeSchedule(tx, { ...schedule, ...link, ...times, open: schedule.open.filter((open) => open.id !== id) });

    const hosts = hostNames(requests(CONTACTS)).map((host) => oneLine(secrets.redact(host), 100));
    const end: EndRow = {
      event: 'end',
      id,
      at: iso(home.now()),
      outcome: ending.outcome,
      reason: ending.reason ?? null,
      summary: summarize(facts),
      ...cost(wake, progress),
      landed: landed.length,
      held: held.map((change) => ({ id: change.id, path: change.path, reason: change.reason })),
      notes,
      ...(troubles.length > 0 && { troubles }),
      ...(workspaces.length > 0 && { workspaces }),
      ...(hosts.length > 0 && { hosts }),
      nextWakeAt: link.next?.at ?? null,
    };
    appendRow(tx, end);
    const commit = await tx.commit(`Wake ${id} ${end.outcome}: ${end.summary}\n\n${wakeTrailer(id)}`, 'agent');
    return { end, commit: commit as string, paths: landed };
  });
}

/** The home gets its cost and how it ended. */
async function landFromVault(home: Home, wake: StartRow, features: Feature[], run: RunFolder): Promise<Landed> {
  kindNamed(features, wake.kind).keep?.(home, wake, run);
  const work = { verdict: NOTHING, notes: ['It ran in a vault.'], workspaces: [] };
  const landed = await commitWake(home, wake, features, work, withoutContent(run));
  run.remove();
  return landed;
}

/**
 * Commits a wake's work, requests, letter, cost and next wake as one. It reads only what is on disk, so a wake that
 * has just ended and one whose runner died take this same path, and it is safe to repeat until it has committed.
 */
export async function land(home: Home, wake: StartRow, features: Feature[]): Promise<Landed> {
  const [run, desk] = [runOf(home, wake), deskAt(home, seatOf(wake))];
  if (wake.vault) return landFromVault(home, wake, features, run);
  const before = run.progress()?.workspaces ?? {};
  const workspaces = Object.keys(before).length > 0 ? compareSurveys(before, await survey(home, features)) : [];
  let landed: Landed;
  try {
    const notes: string[] = [];
    const readDesk = async () => {
      notes.push(...(await repairDesk(home, desk, wake.base)));
      return review(desk, home, allRules(features), wake.depth ?? 'slice');
    };
    const verdict = run.progress()?.launched
      ? await withRepair(home, readDesk, repairUnderMutex).catch(blameDesk)
      : NOTHING;
    notes.push(...verdict.notes);
    landed = await commitWake(home, wake, features, { verdict, notes, workspaces }, run);
    // What git ignores stays on the writer's desk as a cache. A wake that writes nothing leaves not even that.
    if (verdict !== NOTHING) desk.clear(verdict.touched, wake.seat ? verdict.ignored : verdict.unwanted);
  } catch (error) {
    if (!(error instanceof UnreadableDesk)) throw error;
    desk.setAside();
    const cause = oneLine(home.secrets().redact(error.message), 200);
    const note = `No file landed, because the desk could not be read (${cause}). It is kept outside the home as ${basename(desk.root)}.unread.`;
    landed = await commitWake(
      home,
      wake,
      features,
      { verdict: NOTHING, notes: [note], workspaces, isUnread: true },
      run,
    );
  }
  run.remove();
  return landed;
}
