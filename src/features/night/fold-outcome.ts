// Keeps the backlog up to date when a wake lands, when a fold lands or is applied, and when either is undone.

import { iso } from '../../base/time/time.ts';
import { kindNamed } from '../../kernel/api/declared-kinds.ts';
import type { FilesLanded } from '../../kernel/api/hooks.ts';
import { isPlainCommand } from '../../kernel/budget/ledger.ts';
import { listHeld, removeHeld } from '../../kernel/gate/held.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { landingCommit } from '../../kernel/records/history.ts';
import { outsideText } from '../mail/outside-text.ts';
import { settleDecision } from '../memory/proposal-decisions.ts';
import { addToBacklog, describeCount, readBacklog, takeFromBacklog } from './backlog.ts';
import { reopenMessages, settleMessages } from './fold-accounts.ts';
import { keepProposalsFromFolds, recordFoldOrigins } from './fold-exposure.ts';
import { appendFold, type FoldRow, findFold, NO_FAILURES, readFoldState, writeFoldState } from './fold-record.ts';

/** Drops the held change of the last fold that did not land. Git history keeps it. */
export function dropLastHeld(tx: Transaction, except?: string): void {
  const older = findFold(tx, readFoldState(tx).last)?.held;
  if (older && older !== except && listHeld(tx).some(({ id }) => id === older)) removeHeld(tx, { id: older });
}

export function recordFold(tx: Transaction, row: FoldRow, landed: string[]): void {
  const state = readFoldState(tx);
  appendFold(tx, row);
  keepProposalsFromFolds(tx, row.id, 'a fold proposed it');
  if (row.result === 'cut') return;
  // The new fold read the same wakes, so it replaces the one that is held.
  dropLastHeld(tx, row.held);
  const failures = state.failures + Number(row.result === 'held' || row.result === 'failed');
  writeFoldState(tx, row.result === 'landed' ? NO_FAILURES : { failures, last: row.id });
  if (row.result !== 'landed') return;
  takeFromBacklog(tx, row.wakes);
  settleMessages(tx, row.messages ?? []);
  recordFoldOrigins(tx, row.id, row.wakes, landed);
}

/** Each wake that leaves anything to read joins the backlog. A held fold that the owner applies has then landed. */
export function noteFilesLanded(arrived: FilesLanded): void {
  const { tx, wake, landed, ran, requests } = arrived;
  if (!ran) {
    const applied = findFold(tx, wake);
    if (!applied || applied.result === 'landed' || !landed.some((path) => applied.paths.includes(path))) return;
    for (const decision of applied.decisions) settleDecision(tx, decision, `fold ${wake}`);
    recordFold(tx, { ...applied, result: 'landed', reasons: [] }, landed);
    return;
  }
  const { start, events, held } = ran;
  // A command that only updates its data files has learned nothing.
  const hasMaterial = isPlainCommand(start)
    ? landed.some((path) => /^(journal|memory)\//.test(path))
    : landed.length + held > 0 || events.some(({ type }) => ['said', 'did', 'heard'].includes(type));
  if (!kindNamed(tx.home, start.kind).isFolded || !(hasMaterial || requests('letter').length > 0)) return;
  const exposedTo = outsideText(arrived);
  addToBacklog(tx, [{ id: wake, at: iso(tx.home.now()), exposedTo }]);
  if (exposedTo && held > 0) keepProposalsFromFolds(tx, wake, `its wake had read outside text (${exposedTo})`);
}

/**
 * The commit that brought a fold's result into the home: its wake's landing, or the one in which the owner applied it.
 */
export async function commitOfFold(home: Home, id: string): Promise<string | undefined> {
  const row = findFold(home, id);
  if (row?.result !== 'landed') return undefined;
  if (!row.held) return landingCommit(home, id);
  const args = ['log', '-n', '1', '--format=%H', `--grep=^Apply held change ${row.held}:`, 'HEAD', '--'];
  return (await home.repository.git(args)).text || undefined;
}

/**
 * Returns an undone fold's wakes to the backlog, and takes an undone wake out of it. Returns what to tell the owner.
 */
export function noteUndo(tx: Transaction, wake: string): string[] {
  const own = readBacklog(tx).filter(({ id }) => id === wake);
  takeFromBacklog(tx, own);
  const undone = findFold(tx, wake);
  if (undone?.result !== 'landed') return [];
  addToBacklog(tx, undone.wakes);
  const reopened = reopenMessages(tx, undone.messages ?? []);
  dropLastHeld(tx);
  writeFoldState(tx, { failures: readFoldState(tx).failures, last: wake });
  const wakes = describeCount(undone.wakes);
  return [`The next night folds its ${wakes} again, unless you run \`selfsame fold skip\`.`, ...reopened];
}
