// A home that has lived for a long time, up to this moment. Its history is written by git fast-import, so it is not signed.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY, MINUTE } from '../src/base/text/quantity.ts';
import { iso } from '../src/base/time/time.ts';
import { versionOf } from '../src/features/memory/origins.ts';
import { STAGES } from '../src/features/night/stages.ts';
import { wakeTrailer } from '../src/kernel/records/history.ts';
import { renderLetter } from '../src/kernel/records/letters.ts';
import { bin, env, node } from './harness.ts';
import { AREAS, phrase, random, reseed } from './notes.ts';

const WAKES_A_DAY = 96;

interface Age {
  wakes: number;
  notes: number;
}

export const YEAR: Age = { wakes: 35_000, notes: 10_000 };
/** The same daily life, for thirty days. */
export const MONTH: Age = { wakes: 30 * WAKES_A_DAY, notes: Math.round((30 * WAKES_A_DAY * YEAR.notes) / YEAR.wakes) };

const PARTS = {
  prompt: 4200,
  kernel: 6100,
  directives: 900,
  'working state': 1500,
  letters: 3800,
  'recent changes': 2600,
};
const SETTINGS = {
  timezone: 'UTC',
  'budget.day.wakes': 200,
  'budget.day.minutes': 1000,
  'budget.day.usd': 40,
  'budget.month.usd': 900,
  'budget.day.tokens': '200M',
};

type Files = Record<string, string>;

export interface Aged {
  /** Ids, oldest first. */
  wakes: string[];
  /** Paths, oldest first. The oldest have most links to them, and are rewritten most often. */
  notes: string[];
}

const line = (row: object) => `${JSON.stringify(row)}\n`;
const early = (count: number) => Math.floor(count * random() ** 3);

function noteText(index: number): string {
  const links = Array.from({ length: 3 }, () => `[[note-${early(index)}]]`).join(', ');
  const body = Array.from({ length: 3 }, () => `${phrase(45)}.`).join('\n\n');
  return `---\nname: note-${index}\ndescription: On ${phrase(10)}\n---\n\nSee ${links}. ${body}\n`;
}

/** What the runtime would have appended to each of the day's files, at the reservation and at the landing. */
function recordsOf(id: string, at: number, base: string, landed: number): [Files, Files] {
  const date = iso(at).slice(0, 10);
  const [endedAt, summary] = [at + 2 * MINUTE, phrase(10)];
  const reserved = { usd: 1.5, tokens: 5e6, minutes: 30, wakes: 1 };
  const engine = { engine: 'demo', model: null, metering: 'live' };
  const start = {
    event: 'start',
    id,
    at: iso(at),
    kind: 'work',
    purpose: 'self',
    cause: 'it asked to wake',
    ...engine,
    base,
    reserved,
  };
  const usage = { usd: Number((0.05 + 0.3 * random() ** 2).toFixed(4)), tokens: Math.round(2e5 + 6e5 * random()) };
  const ending =
    random() < 0.02 ? { outcome: 'failed', reason: 'The engine exited 1.' } : { outcome: 'done', reason: null };
  const end = {
    event: 'end',
    id,
    at: iso(endedAt),
    ...ending,
    summary,
    usage,
    charged: { ...usage, minutes: 2, wakes: 1 },
  };
  const parts = Object.entries(PARTS).map(([name, bytes]) => ({
    name,
    bytes,
    sha256: versionOf(id + name).repeat(4),
    required: false,
  }));
  const sandbox = { mode: 'auto', active: true, detail: 'bubblewrap' };
  const steps = Array.from({ length: 8 }, () => `- Bash: ${phrase(8)}`).join('\n');
  return [
    {
      [`ledger/${date}.jsonl`]: line(start),
      [`ledger/receipts/${date}.jsonl`]: line({
        id,
        bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0),
        parts,
        leftOut: [],
        sandbox,
      }),
    },
    {
      [`ledger/${date}.jsonl`]: line({ ...end, landed, held: [], notes: [], nextWakeAt: iso(at + DAY / WAKES_A_DAY) }),
      [`letters/${date}.md`]: renderLetter(endedAt, id, 'agent', `${summary}.\n\n${phrase(70)}.\n\n${phrase(70)}.`),
      [`transcripts/${date}.md`]: `\n## Wake ${id}\n\n> ${phrase(40)}.\n\n${steps}\n\n> ${phrase(40)}.\n`,
      [`journal/${date}.md`]: `- ${phrase(15)}.\n`,
    },
  ];
}

function nightOf(at: number, base: string): Files {
  const [id, moment] = [iso(at).slice(0, 10), { at: iso(at), commit: base }];
  const step = ({ name }: { name: string }) => ({
    name,
    status: 'done',
    at: iso(at),
    evidence: [`${phrase(12)}.`],
    faults: [],
    warnings: [],
  });
  const times = { startedAt: iso(at), endedAt: iso(at), since: moment, until: moment };
  const night = { id, cause: "it is the owner's hour", epoch: 1, previous: null, review: false, resumed: 0, ...times };
  return {
    [`ledger/nights/${id}.jsonl`]: line({ ...night, stages: STAGES.map(step), waking: step({ name: 'waking' }) }),
  };
}

/** A day's commits, in fast-import's format. */
class Day {
  /** Of each file that grows: its text, and its length and mark at each commit. */
  readonly #growing = new Map<string, { text: string; versions: [bytes: number, mark: number][] }>();
  readonly #commits: string[] = [];
  #marks = 0;

  commit(author: string, at: number, message: string, appended: Files, written: Files = {}): void {
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const files = Object.entries(written).map(([path, text]) => `M 100644 inline ${path}\n${data(text)}`);
    for (const [path, text] of Object.entries(appended)) {
      const file = this.#growing.get(path) ?? { text: '', versions: [] };
      file.text += text;
      file.versions.push([(file.versions.at(-1)?.[0] ?? 0) + Buffer.byteLength(text), ++this.#marks]);
      this.#growing.set(path, file);
      files.push(`M 100644 :${this.#marks} ${path}\n`);
    }
    const stamp = `<selfsame@localhost> ${Math.floor(at / 1000)} +0000`;
    this.#commits.push(
      `commit refs/heads/main\nauthor ${author} ${stamp}\ncommitter selfsame ${stamp}\n${data(message)}${files.join('')}`,
    );
  }

  /** A file's versions come in a row, since git stores a blob as a delta only of the one before it. */
  *stream(): Generator<string | Buffer> {
    for (const { text, versions } of this.#growing.values()) {
      const whole = Buffer.from(text);
      for (const [bytes, mark] of versions.toReversed())
        yield* [`blob\nmark :${mark}\ndata ${bytes}\n`, whole.subarray(0, bytes)];
    }
    yield this.#commits.join('');
  }
}

function* history(home: string, aged: Aged, { wakes, notes }: Age): Generator<string | Buffer> {
  const first = Date.now() - (wakes * DAY) / WAKES_A_DAY;
  const base = execFileSync('git', ['-C', home, 'rev-parse', 'HEAD'], { env, encoding: 'utf8' }).trim();
  let [today, day] = ['', new Day()];
  // The new home's files are its first commit, dated before the rest.
  const paths = execFileSync('git', ['-C', home, 'ls-files'], { env, encoding: 'utf8' }).trim().split('\n');
  day.commit(
    'owner',
    first - MINUTE,
    'Begin',
    {},
    Object.fromEntries(paths.map((path) => [path, readFileSync(join(home, path), 'utf8')])),
  );
  for (let index = 0; index < wakes; index++) {
    const at = first + (index * DAY) / WAKES_A_DAY;
    const [date = '', time = ''] = iso(at).split('T');
    const id = `${date.replaceAll('-', '')}-${time.slice(0, 5).replace(':', '')}-${(index % 65_536).toString(16).padStart(4, '0')}`;
    aged.wakes.push(id);
    if (date !== today) {
      yield* day.stream();
      [today, day] = [date, new Day()];
      day.commit('selfsame', at, `The night of ${date}`, nightOf(at, base));
    }
    const touched = index % 16 === 15 ? [early(aged.notes.length)] : [];
    while (aged.notes.length < ((index + 1) * notes) / wakes)
      touched.push(
        aged.notes.push(`memory/${AREAS[aged.notes.length % AREAS.length]}/note-${aged.notes.length}.md`) - 1,
      );
    const written: Files = Object.fromEntries(touched.map((note) => [aged.notes[note], noteText(note)]));
    // Homes of any age end on the same letters and working state, so that their briefings can be compared.
    reseed(Number.parseInt(versionOf(`${wakes - index}`).slice(0, 7), 16) + 1);
    const [reserving, landing] = recordsOf(id, at, base, touched.length + 2);
    const origins = Object.entries(written).map(([path, text]) =>
      line({ version: versionOf(text), path, by: id, source: 'work', from: null, at: iso(at) }),
    );
    if (origins.length > 0) landing[`ledger/notes/${date}.jsonl`] = origins.join('');
    written['working.md'] = `# Working state\n\n${phrase(60)}.\n`;
    day.commit('selfsame', at, `Reserve wake ${id}`, reserving);
    day.commit('agent', at + 2 * MINUTE, `Wake ${id} done\n\n${wakeTrailer(id)}\n`, landing, written);
  }
  yield* day.stream();
}

/** It runs on the demo engine. Its repository is packed and indexed as a night leaves it, and it has no search index yet. */
export async function ageHome(home: string, age: Age): Promise<Aged> {
  node(bin, 'init', home, '--yes', '--engine', 'demo', '--mission', 'Keep notes.');
  for (const [key, value] of Object.entries(SETTINGS)) node(bin, '-C', home, 'config', 'set', key, `${value}`);
  const git = (...args: string[]) => execFileSync('git', ['-C', home, ...args], { env });
  const importer = spawn('git', ['-C', home, '-c', 'core.compression=1', 'fast-import', '--quiet', '--force'], {
    env,
    stdio: ['pipe', 'inherit', 'inherit'],
  });
  const aged: Aged = { wakes: [], notes: [] };
  for (const piece of history(home, aged, age)) if (!importer.stdin.write(piece)) await once(importer.stdin, 'drain');
  importer.stdin.end();
  if ((await once(importer, 'close'))[0] !== 0) throw new Error('git fast-import failed.');
  git('reset', '-q', '--hard');
  git('commit-graph', 'write', '--reachable', '--changed-paths');
  // The import has replaced the commits of `init`, and nothing runs until the owner accepts that.
  node(bin, '-C', home, 'history', 'accept');
  return aged;
}
