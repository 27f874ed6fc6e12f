import { appendRow, type EndRow, type StartRow } from '../budget/ledger.ts';
import { charge, noAmounts } from '../budget/spending.ts';
import type { Ending } from '../engines/engine.ts';
import { Desk } from '../gate/desk.ts';
import { keepHolds } from '../gate/held.ts';
import { inLandingOrder, reconcile } from '../gate/reconcile.ts';
import { groupHolds, review, type Verdict } from '../gate/review.ts';
import type { Rule } from '../gate/rules.ts';
import type { Home } from '../home/home.ts';
import { MINUTE } from '../home/quantity.ts';
import { errorCode, explain } from '../home/refusal.ts';
import { oneLine } from '../home/text.ts';
import { iso } from '../home/time.ts';
import { type Transaction, transact } from '../home/transaction.ts';
import { type Facts, factualLetter, summarize } from './account.ts';
import { nextLink, type Wish } from './chain.ts';
import { allOperations, allRules, type Feature } from './feature.ts';
import { isWork, wakeTrailer } from './history.ts';
import { appendLetter } from './letters.ts';
import type { Landing } from './operation.ts';
import { storeTranscript } from './records.ts';
import { type Progress, RunFolder } from './run-folder.ts';
import { loadSchedule, writeSchedule } from './schedule.ts';

export interface Landed {
  end: EndRow;
  commit: string;
  paths: string[];
}

const NOTHING: Verdict = { touched: [], passed: [], held: [] };
const ORPHANED: Ending = {
  outcome: 'interrupted',
  reason: 'The process that ran it was killed, or its machine went down.',
};

/** A desk that cannot be read must not stop the chain for ever. A full disk can be mended, so that waits. */
async function readDesk(home: Home, desk: Desk, rules: Rule[], notes: string[]): Promise<Verdict> {
  try {
    return await review(desk, home, rules);
  } catch (error) {
    if (errorCode(error) === 'ENOSPC' || /No space left/.test(explain(error))) throw error;
    desk.setAside();
    const cause = oneLine(home.secrets().redact(explain(error)), 200);
    notes.push(
      `No file landed, because the desk could not be read (${cause}). It is kept outside the home as desk.unread.`,
    );
    return NOTHING;
  }
}

async function landFiles(tx: Transaction, desk: Desk, verdict: Verdict, rules: Rule[], id: string) {
  const holds = [...verdict.held];
  const landed: string[] = [];
  for (const change of inLandingOrder(verdict.passed)) {
    const reason = await reconcile(tx, change, rules);
    if (reason) holds.push({ path: change.path, reason, files: [change.file], outside: false });
    else landed.push(change.path);
  }
  return { landed, held: keepHolds(tx, desk, groupHolds(holds), id) };
}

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

function cost({ metering, reserved }: StartRow, progress: Progress | undefined): Pick<EndRow, 'usage' | 'charged'> {
  if (progress && !progress.launched) return { usage: { usd: 0, tokens: 0 }, charged: noAmounts() };
  const usage = progress?.usage ?? { usd: null, tokens: null };
  return {
    usage,
    charged: charge(metering, reserved, usage, progress ? progress.elapsedMs / MINUTE : reserved.minutes),
  };
}

/**
 * Commits a wake's work, requests, letter, cost and next wake as one. It reads only what is on disk, so a wake that
 * has just ended and one whose runner died take this same path, and it is safe to repeat until it has committed.
 */
export async function land(home: Home, wake: StartRow, features: Feature[]): Promise<Landed> {
  const { id } = wake;
  const run = new RunFolder(home, id);
  const progress = run.progress();
  const desk = new Desk(home);
  const rules = allRules(features);
  const notes: string[] = [];
  const verdict = progress?.launched ? await readDesk(home, desk, rules, notes) : NOTHING;

  const result = await transact(home, async (tx) => {
    const schedule = await loadSchedule(tx);
    const secrets = home.secrets();
    const { reason, ...rest } = progress?.ending ?? ORPHANED;
    const ending: Ending = { ...rest, reason: reason && oneLine(secrets.redact(reason), 500) };
    const events = run.events();
    const letter = run.requests<string>('letter').at(-1);

    const { landed, held } = await landFiles(tx, desk, verdict, rules, id);
    const asked = landRequests({ tx, wake, finished: ending.outcome === 'done' }, run, features, notes);
    for (const event of events.filter((candidate) => candidate.type === 'note').slice(0, 10)) {
      notes.push(oneLine(secrets.redact(event.text), 300));
    }

    const facts: Facts = { ending, elapsedMs: progress?.elapsedMs, letter, landed, held, notes, events };
    const factual = factualLetter(facts, secrets);
    if (letter) appendLetter(tx, id, 'agent', letter);
    if (factual) appendLetter(tx, id, 'runtime', factual);
    storeTranscript(tx, id, events);

    const outcome = {
      ending,
      wish: run.requests<Wish>('next').at(-1),
      progress: asked || landed.some(isWork),
      hasOpenWork: features.some((feature) => feature.hasOpenWork?.(tx)),
      purpose: wake.purpose,
    };
    const link = nextLink(schedule, outcome, home.settings, home.now());
    writeSchedule(tx, { ...schedule, ...link, open: schedule.open.filter((open) => open.id !== id) });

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
      nextWakeAt: link.next?.at ?? null,
    };
    appendRow(tx, end);
    const commit = await tx.commit(`Wake ${id} ${end.outcome}: ${end.summary}\n\n${wakeTrailer(id)}`, 'agent');
    return { end, commit: commit as string, paths: landed };
  });

  if (verdict !== NOTHING) desk.clear(verdict.touched);
  run.remove();
  return result;
}
