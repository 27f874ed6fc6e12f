// What a fold or a dream is shown of a day.

import { addedLines } from '../../base/git/blob.ts';
import type { Difference } from '../../base/git/repository.ts';
import { KB } from '../../base/text/quantity.ts';
import { byteLength, clip, clipMiddle, fence, nameSome, oneLine } from '../../base/text/text.ts';
import { wallClock } from '../../base/time/time.ts';
import { type WakeRecord, wakeById } from '../../kernel/budget/ledger.ts';
import type { Home } from '../../kernel/home/home.ts';
import { isWork, verbOf } from '../../kernel/records/history.ts';
import { changedWorkspaces, describeChange } from '../../kernel/records/survey.ts';
import { readTranscript } from '../../kernel/records/transcripts.ts';
import { bankedReader } from '../mail/banked.ts';
import { lettersOfWake } from '../wakes/letters-of-wake.ts';
import type { BacklogEntry } from './backlog.ts';

const FILES = { named: 12, read: 20, characters: 16 * KB };
const CHANGES_SHOWN = 6 * KB;
/** A transcript that would be cut to fewer bytes than this is left out. */
const WORTH_SHOWING = 300;
const HEADING_BYTES = 60;
/** The usual size of a wake's heading and list of files, for planning batches without asking git. */
const USUAL_BYTES = 500;
/** Letters fill a batch this far before another is planned. */
const FULL = 0.85;

/** The text that tells a fold what one wake did, in three parts of falling importance. */
export interface WakeMaterial {
  /** The wake's letters and the files that it touched. This part is never cut. */
  core: string;
  /** The lines that the wake added to files. */
  changes: string;
  transcript: string;
}

/** The order in which a wake's files are shown: mail that it handled and what it wrote come first, and code last. */
function rankOf(path: string): number {
  const rank = [/^inbox\/(.+\/)?done\//, /^journal\//, /^memory\//, /^outbox\/[^/]+$/].findIndex((each) =>
    each.test(path),
  );
  return rank < 0 ? 4 : rank;
}

async function changesOf(home: Home, differences: Difference[]): Promise<string> {
  const { repository } = home;
  const read = differences
    .filter(({ path, after }) => after && (isWork(home, path) || (rankOf(path) < 4 && !path.startsWith('memory/'))))
    .sort((one, other) => rankOf(one.path) - rankOf(other.path))
    .slice(0, FILES.read);
  return (await repository.withBlobs(read))
    .flatMap(({ path, before, after }) => {
      const lines = addedLines(before, after);
      return lines ? `${oneLine(path, 200)}:\n${clip(lines, FILES.characters)}` : [];
    })
    .join('\n\n');
}

export function lettersIn(home: Home, record: WakeRecord): string {
  return lettersOfWake(home, record)
    .map(({ by, text }) => `${by === 'agent' ? 'Its letter' : 'What the runtime saw'}:\n\n${fence(text)}`)
    .join('\n\n');
}

export function headingOf(home: Home, { start, end }: WakeRecord): string {
  const time = wallClock(Date.parse(start.at), home.settings.timezone).slice(0, 16);
  return `## Wake ${start.id}: ${[start.kind, start.subject].filter(Boolean).join(' ')}, ${time}, ${end?.outcome}`;
}

export async function readWakeMaterial(
  home: Home,
  record: WakeRecord,
  commit: string | undefined,
  exposedTo?: string,
): Promise<WakeMaterial> {
  const differences = commit ? await home.repository.differences(commit) : [];
  const files = differences
    .filter(({ path }) => isWork(home, path) && home.paths.zoneOf(path) !== 'owner')
    .map((each) => `${verbOf(each)} ${oneLine(each.path, 100)}`);
  const { held = [], notes = [], workspaces } = record.end ?? {};
  const facts = [
    exposedTo && `It had read outside text (${exposedTo}), so weigh what it says.`,
    files.length > 0 && `It ${nameSome(files, FILES.named)}.`,
    ...changedWorkspaces(workspaces)
      .slice(0, 5)
      .map((change) => `Workspace ${oneLine(describeChange(change), 300)}.`),
    held.length > 0 &&
      `Held, and not in the files: ${nameSome(
        held.map(({ path }) => oneLine(path, 100)),
        5,
      )}.`,
    ...notes.slice(0, 5).map((note) => oneLine(note, 200)),
  ].flatMap((fact) => (fact ? `- ${fact}` : []));
  return {
    core: [headingOf(home, record), facts.join('\n'), lettersIn(home, record)].filter(Boolean).join('\n\n'),
    changes: await changesOf(home, differences),
    transcript: readTranscript(home, record.start.id) ?? '',
  };
}

/** Shortens the longest texts first, until all fit. One that would get too little is left out. */
function shareOut(texts: string[], room: number, most: number): string[] {
  const shared = texts.map(() => '');
  const order = [...texts.entries()].filter(([, text]) => text).sort(([, one], [, other]) => one.length - other.length);
  let left = room;
  for (const [place, [at, text]] of order.entries()) {
    const even = Math.max(left / (order.length - place), WORTH_SHOWING + HEADING_BYTES);
    const share = Math.min(most, even, left) - HEADING_BYTES;
    const bytes = byteLength(text);
    if (bytes > share && share < WORTH_SHOWING) continue;
    shared[at] = bytes <= share ? text : clipMiddle(text, Math.floor((text.length * share) / bytes));
    left -= byteLength(shared[at]) + HEADING_BYTES;
  }
  return shared;
}

async function landingCommits({ repository }: Home, base: string): Promise<Map<string, string>> {
  const range = (await repository.isAncestor(base)) ? [`^${base}`] : [];
  const format = '--format=%(trailers:key=Wake,valueonly,separator=%x2C) %H';
  const { text } = await repository.git(['log', format, '--grep=^Wake: ', 'HEAD', ...range, '--']);
  return new Map(text.split('\n').map((line) => line.split(' ') as [string, string]));
}

/** The part of the backlog that one fold reads. */
export interface Batch {
  wakes: BacklogEntry[];
  text: string;
  /** What each wake was about, for finding the notes near it. */
  cues: string[];
  /** The wakes whose changes or transcript are not whole in it. */
  shortened: string[];
}

/**
 * Takes the oldest wakes, planning as few batches of equal size as hold all the letters. Changes and transcripts get
 * the room that is left.
 */
export async function nextBatch(
  home: Home,
  backlog: BacklogEntry[],
  { bytes, batches }: { bytes: number; batches: number },
): Promise<Batch> {
  if (backlog.length === 0) return { wakes: [], text: '', cues: [], shortened: [] };
  const candidates: [BacklogEntry, WakeRecord | undefined][] = [];
  const banked = bankedReader(home);
  let total = 0;
  for (const waiting of backlog) {
    if (total > bytes * batches) break;
    const record = wakeById(home, waiting.id);
    candidates.push([waiting, record]);
    total += record ? USUAL_BYTES + byteLength(lettersIn(home, record)) : byteLength(banked(waiting.id) ?? waiting.id);
  }
  const planned = Math.min(batches, Math.ceil(total / (FULL * bytes)));
  const commits = await landingCommits(home, candidates.find(([, record]) => record)?.[1]?.start.base ?? '');
  const chosen: (WakeMaterial & { waiting: BacklogEntry })[] = [];
  let room = bytes;
  for (const [waiting, record] of candidates.slice(0, Math.ceil(candidates.length / planned))) {
    const account = record
      ? await readWakeMaterial(home, record, commits.get(waiting.id), waiting.exposedTo)
      : { core: banked(waiting.id) ?? `## Wake ${waiting.id}\n\nIts record is gone.`, changes: '', transcript: '' };
    if (chosen.length > 0 && byteLength(account.core) + 2 > room) break;
    room -= byteLength(account.core) + 2;
    chosen.push({ ...account, waiting });
  }

  const changes = shareOut(
    chosen.map((each) => each.changes),
    room,
    CHANGES_SHOWN,
  );
  room -= changes.reduce((sum, text) => sum + (text ? byteLength(text) + HEADING_BYTES : 0), 0);
  const transcripts = shareOut(
    chosen.map((each) => each.transcript),
    room,
    room,
  );
  const part = (title: string, text: string | undefined) => (text ? [`${title}:\n\n${fence(text)}`] : []);
  const entries = chosen.map(({ core }, at) =>
    [core, ...part('Lines that it added', changes[at]), ...part('Its transcript', transcripts[at])].join('\n\n'),
  );
  return {
    wakes: chosen.map(({ waiting }) => waiting),
    text: home.secrets().redact(entries.join('\n\n')),
    cues: chosen.map(({ core, changes: added }) => `${/^`{3,}\n([\s\S]*)/m.exec(core)?.[1] ?? ''}\n${added}`),
    shortened: chosen
      .filter((each, at) => changes[at] !== each.changes || transcripts[at] !== each.transcript)
      .map(({ waiting }) => waiting.id),
  };
}
