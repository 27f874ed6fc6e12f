// The fourth step of a wake: decides, file by file, which of its changes may land. The rules are in `kernel/gate`.

import { basename } from 'node:path';
import { oneLine } from '../../base/text/text.ts';
import { allRules } from '../api/feature.ts';
import { survey } from '../api/workspaces.ts';
import type { StartRow, WorkspaceChange } from '../budget/ledger.ts';
import type { Desk } from '../gate/desk.ts';
import { repairDesk } from '../gate/desk-repair.ts';
import { type Review, review } from '../gate/review.ts';
import type { Home } from '../home/home.ts';
import { withRepair } from '../home/repair.ts';
import { repairUnderMutex } from '../home/transaction.ts';
import { isPrivate, privateNoun } from '../records/private-folders.ts';
import { deskAt, runOf, slotOf } from '../records/slots.ts';
import { compareSurveys } from '../records/survey.ts';
import { throwAsUnreadableDesk, UnreadableDesk } from './land-files.ts';

/** What the gate made of a wake's desk, file by file. The wake's kind judges the whole as it lands. */
export interface GatedWork {
  verdict: Review;
  notes: string[];
  workspaces: WorkspaceChange[];
  /** Set if the desk could not be read. A note then says why. */
  isUnread?: true;
}

export const NO_FILES: Review = { touched: [], passed: [], held: [], ignored: [], unwanted: [], notes: [] };

/** Moves aside a desk that the gate could not read, so that its wake can land without files and nothing is lost. */
export function setDeskAside(home: Home, desk: Desk, error: UnreadableDesk, workspaces: WorkspaceChange[]): GatedWork {
  desk.setAside();
  const cause = oneLine(home.secrets().redact(error.message), 200);
  const note = `No file landed, because the desk could not be read (${cause}). It is kept outside the home as ${basename(desk.root)}.unread.`;
  return { verdict: NO_FILES, notes: [note], workspaces, isUnread: true };
}

/**
 * Checks what a wake left on its desk and in its workspaces. Everything is read from disk, so recovery can call this
 * after a crash.
 */
export async function gate(home: Home, wake: StartRow): Promise<GatedWork> {
  if (isPrivate(wake)) return { verdict: NO_FILES, notes: [`It ran in a ${privateNoun(home)}.`], workspaces: [] };
  const progress = runOf(home, wake).progress();
  const before = progress?.workspaces ?? {};
  const workspaces = Object.keys(before).length > 0 ? compareSurveys(before, await survey(home)) : [];
  if (!progress?.launched) return { verdict: NO_FILES, notes: [], workspaces };

  const desk = deskAt(home, slotOf(wake));
  const notes: string[] = [];
  const readDesk = async () => {
    notes.push(...(await repairDesk(home, desk, wake.base)));
    return review(desk, home, allRules(home), wake.depth ?? 'slice');
  };
  try {
    const verdict = await withRepair(home, readDesk, repairUnderMutex).catch(throwAsUnreadableDesk);
    return { verdict, notes: [...notes, ...verdict.notes], workspaces };
  } catch (error) {
    if (error instanceof UnreadableDesk) return setDeskAside(home, desk, error, workspaces);
    throw error;
  }
}
