import { formatCount, formatUsd, KB } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { columns, nameSome, oneLine } from '../../base/text/text.ts';
import { operation } from '../../kernel/api/operation.ts';
import {
  dateOf,
  datesOf,
  findWake,
  readDay,
  UNKNOWN_USAGE,
  type WakeRecord,
  wakesBackwards,
} from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { readSetbacks } from '../../kernel/home/record-order.ts';
import { finishInterruptedCommit } from '../../kernel/home/transaction.ts';
import { landingCommit, verbOf } from '../../kernel/records/history.ts';
import { findLog } from '../../kernel/records/raw-log.ts';
import { readReceipt } from '../../kernel/records/receipt.ts';
import { describeChange } from '../../kernel/records/survey.ts';
import { readTranscript } from '../../kernel/records/transcripts.ts';
import { scheduleOverrideOf } from '../scheduler/override.ts';
import { previewBriefing } from '../scheduler/preview.ts';
import { describeCost } from '../scheduler/report.ts';
import { describeSandbox } from '../status/describing.ts';
import { WORK } from '../wakes/kinds.ts';
import { lettersOfWake } from '../wakes/letters-of-wake.ts';
import { undo as undoWake } from './undo.ts';

const DIFF = { files: 100, length: 300 * KB };

const id = { help: "A wake's id, its last four characters, or `last`.", position: 'word' } as const;

function wakeData({ start, end, undoneAt }: WakeRecord) {
  const { id, at, kind, subject = null, parent = null, cause, engine, model, reserved } = start;
  const { outcome = null, reason = null, summary = null, usage = UNKNOWN_USAGE, held = [], notes = [] } = end ?? {};
  const ended = {
    endedAt: end?.at ?? null,
    outcome,
    reason,
    summary,
    usage,
    charged: end?.charged ?? reserved,
    landed: end?.landed ?? 0,
    held,
    notes,
    troubles: end?.troubles ?? [],
    workspaces: end?.workspaces ?? [],
    hosts: end?.hosts ?? [],
  };
  return {
    id,
    at,
    kind,
    subject,
    parent,
    cause,
    engine,
    model,
    ...ended,
    nextWakeAt: end?.nextWakeAt ?? null,
    undone: Boolean(undoneAt),
  };
}

export type WakeData = ReturnType<typeof wakeData>;

function describeOutcome({ end, undoneAt }: WakeRecord): string {
  return `${end?.outcome ?? 'not landed'}${undoneAt ? ', undone' : ''}`;
}

const brief = operation({
  name: 'brief',
  summary: 'Print the briefing that a wake would get now. With --json, its receipt too.',
  parameters: {
    depth: {
      help: 'whole adds what a wake that may change the self is given.',
      choices: ['slice', 'whole'],
      optional: true,
    },
  },
  async owner({ home }, { depth = WORK.depth }) {
    await finishInterruptedCommit(home);
    const override = depth === WORK.depth ? scheduleOverrideOf(home) : undefined;
    const { stable, changing, receipt } = await previewBriefing(
      home,
      override?.kind ?? { ...WORK, depth },
      override?.assignment,
    );
    return { data: { text: stable + changing, receipt }, text: (stable + changing).trimEnd() };
  },
});

/** Newest first. */
function pageOfWakes(home: Home, limit: number, before: string | undefined): WakeRecord[] {
  const isDate = /^\d{4}-\d\d-\d\d$/.test(before ?? '');
  if (before !== undefined && !isDate && !/^[\w-]{4,18}$/.test(before))
    throw new Refusal("`before` must be a wake's id, or a date such as 2026-03-14.", undefined, 'usage');
  const last = before === undefined || isDate ? undefined : findWake(home, before).start.id;
  // Without a setback of the clock, dates are in order, and the days after that wake's need not be read.
  const lastDay = last && readSetbacks(home).length === 0 ? dateOf(last) : undefined;
  const isWanted = (date: string) => (isDate ? date < String(before) : !lastDay || date <= lastDay);
  const found: WakeRecord[] = [];
  let isPast = last === undefined;
  for (const wake of wakesBackwards(home, isWanted)) {
    if (isPast && found.push(wake) >= limit) break;
    isPast ||= wake.start.id === last;
  }
  return found.slice(0, limit);
}

const log = operation({
  name: 'log',
  summary: 'List recent wakes, newest first.',
  parameters: {
    limit: { help: 'How many; 20 if left out.', type: 'count', optional: true },
    before: { help: 'Only those before this wake, or this date.', optional: true },
  },
  read({ home }, { limit = 20, before }) {
    const wakes = pageOfWakes(home, limit, before);
    const rows = wakes.map((wake) => {
      const { start, end } = wake;
      const files = end ? `${end.landed}${end.held.length > 0 ? ` +${end.held.length} held` : ''}` : '';
      return [
        start.id,
        start.kind,
        describeOutcome(wake),
        formatUsd(end?.usage.usd ?? null),
        files,
        oneLine(end?.summary ?? start.cause, 70),
      ];
    });
    const text =
      rows.length > 0
        ? columns([['WAKE', 'KIND', 'OUTCOME', 'COST', 'FILES', 'SUMMARY'], ...rows])
        : before
          ? 'There was no wake before that.'
          : 'There has been no wake yet.';
    return { data: wakes.map(wakeData), text };
  },
});

async function gather(home: Home, record: WakeRecord) {
  const { id } = record.start;
  const commit = record.end && (await landingCommit(home, id, record.end.at));
  const changes = (commit ? await home.repository.differences(commit) : [])
    .filter(({ path }) => home.paths.zoneOf(path) !== 'record' && home.paths.zoneOf(path) !== 'owner')
    .map((each) => ({ path: each.path, change: verbOf(each) }));
  const letters = lettersOfWake(home, record);
  const spends = datesOf(record, home.settings.timezone)
    .flatMap((date) => readDay(home, date).spends)
    .filter(({ by }) => by === id);
  return {
    spends: spends.map(({ usd, what }) => ({ usd, what })),
    commit: commit ?? null,
    changes,
    letters,
    transcript: readTranscript(home, id) ?? null,
    receipt: readReceipt(home, id) ?? null,
  };
}

/** A unified diff, which says where it is cut. Git takes a very large file for binary. */
async function diffOf({ repository }: Home, commit: string | null, paths: string[]): Promise<string> {
  if (!commit || paths.length === 0) return '';
  const command = ['diff-tree', '-p', '--root', '--no-renames', '--no-commit-id', commit, '--'];
  const { text } = await repository.git([
    '-c',
    `core.bigFileThreshold=${DIFF.length}`,
    ...command,
    ...paths.slice(0, DIFF.files),
  ]);
  const isCut = paths.length > DIFF.files || text.length > DIFF.length;
  return isCut
    ? `${text.slice(0, DIFF.length).toWellFormed()}\n\\ Cut here. \`git show ${commit.slice(0, 12)}\` has it all.`
    : text;
}

export type WakeDetails = WakeData & Awaited<ReturnType<typeof gather>> & { diff?: string };

const show = operation({
  name: 'show',
  summary: 'Show one wake: its cost, changes, letter, transcript and receipt.',
  parameters: { id, diff: { help: 'Also the lines that it changed.', type: 'flag' } },
  async read({ home }, input) {
    const record = findWake(home, input.id);
    const { start, end } = record;
    const details = await gather(home, record);
    const { commit, changes, spends, letters, transcript, receipt } = details;
    const diff = input.diff
      ? await diffOf(
          home,
          commit,
          changes.map(({ path }) => path),
        )
      : undefined;
    const log = findLog(home, start.id);
    const facts = [
      ['Wake', `${start.id}, ${describeOutcome(record)}${end?.reason ? `. ${end.reason}` : ''}`],
      [
        'Kind',
        `${start.kind}${start.subject ? ` (${oneLine(start.subject)})` : ''}${start.parent ? `, started by ${start.parent}` : ''}`,
      ],
      ['Began', `${home.when(start.at)}: ${start.cause}`],
      ['Engine', `${start.engine}${start.model ? ` (${start.model})` : ''}`],
      receipt && ['Sandbox', describeSandbox(receipt.sandbox)],
      end && ['Used', describeCost(end)],
      end?.hosts && ['Contacted', end.hosts.join(', ')],
      commit && ['Commit', `${commit.slice(0, 12)} (git show has the diff)`],
      log && end?.outcome !== 'done' && ['Log', log],
    ].filter((row) => Array.isArray(row));
    const part = (title: string, lines: string[]) =>
      lines.length > 0 ? [`${title}\n${lines.join('\n').replace(/^(?=.)/gm, '  ')}`] : [];
    const text = [
      columns(facts),
      ...part(
        'Landed',
        changes.map(({ path, change }) => `${change} ${oneLine(path, 200)}`),
      ),
      ...part('Diff', diff ? [diff] : []),
      ...part('Workspaces', end?.workspaces?.map(describeChange) ?? []),
      ...part(
        'Outside costs',
        spends.map(({ usd, what }) => `${formatUsd(usd)} ${what}`),
      ),
      ...part('Held', end?.held.map((held) => `${held.id} ${held.path}: ${held.reason}`) ?? []),
      ...part('Notes', end?.notes ?? []),
      ...letters.flatMap((letter) => part(`Letter, by the ${letter.by}`, [letter.text])),
      ...part('Transcript', transcript ? [transcript] : []),
      ...part(`Briefing, ${formatCount(receipt?.bytes ?? 0)} bytes`, [
        ...(receipt
          ? [columns(receipt.parts.map(({ name, bytes, sha256 }) => [name, formatCount(bytes), sha256.slice(0, 12)]))]
          : []),
        ...(receipt?.leftOut.map(({ part: from, names }) => `left out of ${from}: ${nameSome(names, 10)}`) ?? []),
      ]),
    ].join('\n\n');
    return { data: { ...wakeData(record), ...details, diff }, text };
  },
});

const undo = operation({
  name: 'undo',
  summary: "Revert a wake's changes to the home's files. Its record and cost stay, and pushes and deploys stand.",
  parameters: { id },
  async owner({ home }, input) {
    const undone = await undoWake(home, input.id);
    const lines = [
      `Undid wake ${undone.id}: ${nameSome(undone.reverted, 10) || 'no file had to change'}.`,
      ...undone.kept.map(({ path, reason }) => `${path} stays, because ${reason}.`),
      ...undone.notes,
    ];
    return { data: undone, text: lines.join('\n') };
  },
});

export const recordOperations = [brief, log, show, undo];
