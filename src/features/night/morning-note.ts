// The morning note tells the owner of a day. All of it is read from the ledger and from git, and none from what the
// agent says.

import { addedLines } from '../../base/git/blob.ts';
import { formatDuration, formatUsd, MINUTE, plural } from '../../base/text/quantity.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import { iso, wallClock } from '../../base/time/time.ts';
import { allEngines } from '../../engines/registry.ts';
import { describeReading, plansOf } from '../../kernel/api/plan-readings.ts';
import { recordAfter, type WakeRecord } from '../../kernel/budget/ledger.ts';
import { readSpending } from '../../kernel/budget/read-spending.ts';
import { describeTotal, tally } from '../../kernel/budget/spending.ts';
import { describeClaim } from '../../kernel/directives/claims.ts';
import { readDirectives } from '../../kernel/directives/directives.ts';
import { isProposal, listHeld } from '../../kernel/gate/held.ts';
import { pinnedText } from '../../kernel/gate/pins.ts';
import type { Home } from '../../kernel/home/home.ts';
import { isMentioned } from '../../kernel/home/ids.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { verbOf } from '../../kernel/records/history.ts';
import { currentConditions } from '../alerts/health.ts';
import { archiveMail, listMail, mailById, newMailId, postMail } from '../mail/mail.ts';
import { describeClash, openClashes } from '../owner-words/clashes.ts';
import { describeSizeWarning, sizeWarningOf } from '../owner-words/size-warning.ts';
import { listSuggestions } from '../owner-words/suggestion-store.ts';
import { stemOf, tierOf } from '../search/tiers.ts';
import { foldsOf } from './fold.ts';
import { describeAccounts } from './fold-messages.ts';
import { allSteps, artefactText, type Night, stepOf, troublesOf } from './record.ts';
import { type NightContext, type Stage, skipped } from './stage.ts';

const LISTED = 12;
const QUOTED = 3;
const UNREAD_KEPT = 7;
/** Conditions that the note leaves out, since the night's stages report them or the note lists them one by one. */
const TOLD_ELSEWHERE = ['night', 'fold', 'floors', 'routines', 'held'];

function part(title: string, lines: string[], most = LISTED): string[] {
  const shown = lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : lines;
  return lines.length > 0 ? [`${title}\n${shown.map((line) => `- ${oneLine(line, 900)}`).join('\n')}`] : [];
}

function describeWakes(wakes: WakeRecord[]): string[] {
  const groups = Map.groupBy(wakes, ({ start }) =>
    start.kind === 'routine' ? `routine ${start.subject}` : start.kind,
  );
  return [...groups].map(([kind, some]) => {
    const outcomes = [...Map.groupBy(some, ({ end }) => end?.outcome ?? 'not landed')];
    const cut = some.findLast(({ end }) => end?.reason && end.outcome !== 'done')?.end;
    const counts = outcomes.map(([outcome, each]) => `${each.length} ${outcome}`).join(', ');
    return `${kind}: ${counts}.${cut ? ` ${cut.id}: ${oneLine(cut.reason ?? '', 160)}` : ''}`;
  });
}

async function changesToSelf(home: Home, since: string): Promise<string[]> {
  const { repository } = home;
  if (!(await repository.isAncestor(since))) return [];
  const differences = await repository.differencesBetween(since, 'HEAD');
  const lines: string[] = [];
  const ofSelf = differences.filter(({ path }) => ['self', 'approval'].includes(home.paths.zoneOf(path)));
  for (const { path, before: old, after: now } of await repository.withBlobs(ofSelf)) {
    const added = addedLines(old, now).split('\n').filter(Boolean);
    const count = (text: string) => (text ? text.split('\n').length : 0);
    const authors = new Set((await repository.historyOf(path, since)).map(({ author }) => author === 'agent'));
    const who = [...authors].map((isAgent) => (isAgent ? 'the agent' : 'you')).join(' and ');
    const pins = path === 'MEMORY.md' && pinnedText(old) !== pinnedText(now) ? ', pins or identity among them' : '';
    lines.push(
      `${path}: ${plural(added.length, 'line')} added and ${count(addedLines(now, old))} removed${pins}, by ${who}.`,
    );
    if (authors.has(true))
      lines.push(...added.slice(0, QUOTED).map((line) => `New in ${path}: "${oneLine(line, 200)}"`));
  }
  const notes = differences.filter(({ path }) => tierOf(path) === 'cool');
  for (const [verb, some] of Map.groupBy(notes, verbOf)) {
    const names = some.map(({ path }) => oneLine(stemOf(path), 60));
    lines.push(`${plural(some.length, 'note')} ${verb}: ${nameSome(names, 8)}.`);
  }
  return lines;
}

function waitingForOwner(home: Home): string[] {
  const claims = readDirectives(home)
    .directives.filter(({ status }) => status === 'claimed')
    .map(describeClaim);
  const questions = listMail(home, 'outbox')
    .filter(({ kind }) => kind === 'question')
    .map(({ id, text }) => `It asks "${oneLine(text, 200)}": selfsame answer ${id} TEXT`);
  const held = listHeld(home)
    .reverse()
    .map((each) => `${each.id}, ${each.path}: ${isProposal(each) ? 'a proposal' : oneLine(each.reason, 160)}`);
  const offers = listSuggestions(home).map(({ id, text }) => `${id}: "${oneLine(text, 160)}"`);
  const crowding = sizeWarningOf(home);
  return [
    ...part('Claims', claims),
    ...part('Questions', questions),
    ...part('Not filed yet (selfsame directive suggestions)', offers),
    ...part('Your rules', [
      ...(crowding ? [describeSizeWarning(crowding)] : []),
      ...openClashes(home).map(describeClash),
    ]),
    ...part('Held (selfsame held)', held),
  ];
}

/** `isNews` is false for a day in which nothing ran or changed, and nothing new went wrong. */
async function composeNote({ home, night, previous }: NightContext): Promise<{ text: string; isNews: boolean }> {
  const { settings } = home;
  const record = await recordAfter(home, night.since);
  const wakes = record.wakes.filter(({ start }) => start.purpose !== 'night' || start.subject !== previous?.id);
  const total = tally(wakes, record.spends);
  const { month } = readSpending(home, home.now(), settings.timezone);
  const conditions = (await currentConditions(home)).filter(({ key }) => !TOLD_ELSEWHERE.includes(key));
  const said = (failing: boolean) => conditions.filter((each) => each.failing === failing).map(({ text }) => text);
  const changes = await changesToSelf(home, night.since.commit);
  const accounts = describeAccounts(home, foldsOf(home, night));
  const troubles = (which: Night | undefined) => [...troublesOf(which, 'faults'), ...troublesOf(which, 'warnings')];
  const stages = [...Map.groupBy(allSteps(night), ({ status }) => status)].map(
    ([status, steps]) => `${status}: ${steps.map(({ name }) => name).join(', ')}`,
  );
  const parts = [
    `Since ${wallClock(Date.parse(night.since.at), settings.timezone).slice(0, 16)}, from the record.`,
    ...part('Failing', [...troublesOf(night, 'faults'), ...said(true)]),
    ...part(`Wakes: ${wakes.length}`, wakes.length > 0 ? describeWakes(wakes) : ['Nothing ran.']),
    ...part('Spend', [
      `${describeTotal(total, 'usd')}, with ${formatDuration(total.charged.minutes * MINUTE)} of engine time. Tokens: ${describeTotal(total, 'tokens')}.`,
      ...(total.night.usd > 0 ? [`The night took ${formatUsd(total.night.usd)} of that.`] : []),
      ...(total.outside > 0 ? [`${formatUsd(total.outside)} of it was outside the engine.`] : []),
      `This month: ${describeTotal(month, 'usd')}, of ${formatUsd(settings['budget.month.usd'])}.`,
      ...plansOf(allEngines(home)).flatMap(({ engine, reading }) =>
        reading ? `Your plan for ${engine.name}: ${describeReading(home, reading)}.` : [],
      ),
    ]),
    ...part('Changes to the self', changes.length > 0 ? changes : ['None.']),
    ...part('Your messages, as the fold read them', accounts, Number.POSITIVE_INFINITY),
    ...waitingForOwner(home),
    ...part('Worth a look', [...troublesOf(night, 'warnings'), ...said(false)]),
    ...part(`The night (selfsame nights show ${night.id})`, stages),
  ];
  const hasNewTrouble = troubles(night).some((text) => !troubles(previous).includes(text));
  return {
    text: home.secrets().redact(parts.join('\n\n')),
    isNews: wakes.length + record.spends.length + changes.length > 0 || hasNewTrouble,
  };
}

function postNote(tx: Transaction, id: string, text: string): void {
  const { home } = tx;
  const unread = listMail(home, 'outbox').filter((mail) => mail.kind === 'morning' && mail.id !== id);
  for (const mail of unread.slice(0, 1 - UNREAD_KEPT)) archiveMail(tx, 'outbox', mail, 'the runtime, unread');
  postMail(tx, 'outbox', { id, from: 'selfsame', at: iso(home.now()), kind: 'morning', text });
}

/**
 * Rewrites the note at the end of the night, since later stages can fail too. If the stage was skipped, a note is
 * written only if a later stage found trouble.
 */
export async function completeNote(tonight: NightContext): Promise<(tx: Transaction) => void> {
  const { home, night } = tonight;
  const { text, isNews } = await composeNote(tonight);
  const id = artefactText(stepOf(night, morningNote.name), 'note');
  const later = allSteps(night).slice(night.stages.findIndex(({ name }) => name === morningNote.name));
  const isOwed = isNews && later.some(({ faults, warnings }) => faults.length + warnings.length > 0);
  return (tx) => {
    if (id && mailById(home, 'outbox', id)) postNote(tx, id, text);
    else if (isOwed) postNote(tx, newMailId(home, 'morning'), text);
  };
}

export const morningNote: Stage = {
  name: 'morning-note',
  async run(tonight) {
    const { text, isNews } = await composeNote(tonight);
    if (!isNews) return skipped('Nothing has run, changed or gone wrong since the last one.');
    const id = newMailId(tonight.home, 'morning');
    return { evidence: [`${id} is in the outbox.`], artefact: { note: id }, write: (tx) => postNote(tx, id, text) };
  },
  confirm({ home }, step) {
    const id = artefactText(step, 'note') ?? '';
    return (
      !mailById(home, 'outbox', id) && !isMentioned(home, ['outbox/done'], `## ${id}:`) && `${id} is not in the outbox`
    );
  },
};
