// Tracks outside text through a fold, so that what a web page or a stranger told a wake does not come out marked as the
// agent's own.

import { addedLines, blobIn } from '../../base/git/blob.ts';
import { nameSome } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { listHeld, reserveForOwner } from '../../kernel/gate/held.ts';
import type { Change } from '../../kernel/gate/rules.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { CONTACTS, outsideHosts } from '../../kernel/records/contacts.ts';
import type { RunFolder } from '../../kernel/records/run-folder.ts';
import { BANKED_ID } from '../mail/banked.ts';
import { substanceOf } from '../memory/notes.ts';
import { mended, type Origin, originsOf, recordOrigins } from '../memory/origins.ts';
import { afterRevision, findOwnersWord } from '../memory/wake-origins.ts';
import { tierOf } from '../search/tiers.ts';
import type { BacklogEntry } from './backlog.ts';
import { citedIn, ownerSourcesIn } from './identifiers.ts';

export function describeExposure(wakes: BacklogEntry[]): string | undefined {
  const exposed = wakes.find(({ exposedTo }) => exposedTo);
  if (exposed && BANKED_ID.test(exposed.id)) return `${exposed.id} is ${exposed.exposedTo}`;
  return exposed && `wake ${exposed.id} had read outside text (${exposed.exposedTo})`;
}

/**
 * Marks all the wakes as exposed if the fold itself reached an outside host, since that text may be in anything that it
 * wrote.
 */
export function withFoldsOwnExposure(wakes: BacklogEntry[], run: RunFolder): BacklogEntry[] {
  const hosts = outsideHosts(run.requests(CONTACTS));
  const exposedTo = `its fold reached ${nameSome(hosts, 3)}`;
  return hosts.length > 0 ? wakes.map((wake) => ({ ...wake, exposedTo: wake.exposedTo ?? exposedTo })) : wakes;
}

/**
 * Why a fold's change to the self needs the owner, if it does. A change that only carries out the proposals in the
 * fold's briefing does not.
 */
export function needsOwner(
  home: Home,
  { path, before, after }: Change,
  wakes: BacklogEntry[],
  proposals: string,
): string | undefined {
  const exposure = home.paths.zoneOf(path) === 'self' && describeExposure(wakes);
  if (!exposure) return undefined;
  const offered = new Set(proposals.split('\n'));
  const isOffered = (sign: string, lines: string) =>
    !lines || lines.split('\n').every((line) => offered.has(sign + line));
  const isProposed = isOffered('+', addedLines(before, after)) && isOffered('-', addedLines(after, before));
  return isProposed ? undefined : `${exposure}, so this change to the self waits for the owner`;
}

export function keepProposalsFromFolds(tx: Transaction, wake: string, why: string): void {
  for (const held of listHeld(tx)) if (held.wake === wake) reserveForOwner(tx, held, why);
}

/** New words come from the wakes or the owner's message that they cite or, if they cite none, from any of the batch. */
function originOfNewWords(
  { home }: Transaction,
  fold: string,
  wakes: BacklogEntry[],
  added: string,
  told: string[],
): Origin {
  const ids = citedIn(added);
  const cited = wakes.filter(({ id }) => ids.includes(id));
  const banked = ids.find((id) => BANKED_ID.test(id));
  const exposure = describeExposure(cited.length > 0 ? cited : wakes) ?? (banked && `${banked} is a banked note`);
  const message = told.find((id) => findOwnersWord(home, id));
  const at = iso(home.now());
  if (message) return { by: fold, source: 'owner', from: message, exposedTo: exposure, at };
  return { by: fold, source: exposure ? 'outside' : 'work', from: exposure ?? null, at };
}

/** A note that a fold only moves, or whose other fields it changes, keeps its origin. */
export function recordFoldOrigins(tx: Transaction, fold: string, wakes: BacklogEntry[], landed: string[]): void {
  const { home } = tx;
  const notes = landed.filter((path) => tierOf(path) === 'cool');
  const former = new Map(notes.map((path) => [substanceOf(home.text(path) ?? ''), path]));
  const entries = notes.flatMap((path) => {
    const text = tx.text(path);
    if (text === undefined) return [];
    const was = former.get(substanceOf(text));
    if (was) {
      const earlier = originsOf(home, [home.text(was) ?? ''])[0];
      return { path, text, origin: mended(earlier, fold, was === path ? undefined : was, home.now()) };
    }
    const told = ownerSourcesIn(text).filter((id) => !ownerSourcesIn(home.text(path) ?? '').includes(id));
    const own = originOfNewWords(tx, fold, wakes, addedLines(blobIn(home.root, path), tx.blob(path)), told);
    return { path, text, origin: afterRevision(home, path, text, own) };
  });
  recordOrigins(tx, entries);
}
