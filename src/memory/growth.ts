import type { Home } from '../home/home.ts';
import { formatCount, SECOND } from '../home/quantity.ts';
import { Refusal } from '../home/refusal.ts';
import type { Repository } from '../home/repository.ts';
import { columns } from '../home/text.ts';
import { addDays, instantOf } from '../home/time.ts';
import { tierOf } from '../search/tiers.ts';
import { operation } from '../wake/operation.ts';
import { KERNEL_FILE } from './hot.ts';

const MOST_DAYS = 366;
const MOST_POINTS = 31;
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

interface Size {
  notes: number;
  /** Of the notes. */
  bytes: number;
  kernel: number;
}

export type GrowthPoint = Size & { date: string };

/** By commit, for a process that is asked again and again. */
const known = new Map<string, Size>();

/** The last commit of each of some evenly spaced days, oldest first. */
async function sample(home: Home, days: number): Promise<{ date: string; commit: string }[]> {
  const step = Math.ceil(days / MOST_POINTS);
  const dates = Array.from({ length: Math.ceil(days / step) }, (_, index) => addDays(home.today(), -index * step));
  const endOf = (date: string) => instantOf(addDays(date, 1), 0, home.settings.timezone) / SECOND;
  const since = endOf(dates.at(-1) as string);
  const walk = ['rev-list', '--first-parent', '--timestamp'];
  const lists = await Promise.all([
    home.repository.git([...walk, `--max-age=${since}`, 'HEAD', '--']),
    home.repository.git([...walk, `--min-age=${since - 1}`, '-n1', 'HEAD', '--']),
  ]);
  const lines = lists.flatMap(({ text }) => (text ? text.split('\n') : []));
  let at = 0;
  const points = dates.flatMap((date) => {
    for (const end = endOf(date); Number.parseInt(lines[at] ?? '', 10) >= end; ) at++;
    const commit = lines[at]?.slice(-40);
    return commit ? { date, commit } : [];
  });
  return points.reverse();
}

/** What each pair of commits differs by. Git then reads each version of a note once, and not once for every day. */
async function changesOver(repository: Repository, pairs: [string, string][]): Promise<Size[]> {
  const differences = await Promise.all(
    pairs.map(async ([from, to]) => {
      const all = await repository.differencesBetween(from, to, 'memory', KERNEL_FILE);
      return all.filter(({ path }) => path === KERNEL_FILE || tierOf(path) === 'cool');
    }),
  );
  const ids = new Set(
    differences.flat().flatMap(({ before, after }) => [before, after].flatMap((each) => each?.slice(7) ?? [])),
  );
  const input = [...ids].map((id) => `${id}\n`).join('');
  const { text } = await repository.git(['cat-file', '--buffer', '--batch-check=%(objectsize)'], { input });
  const lengths = text.split('\n');
  const sizes = new Map([...ids].map((id, index) => [id, Number(lengths[index]) || 0]));
  const sizeOf = (entry: string | null) => sizes.get(entry?.slice(7) ?? '') ?? 0;
  return differences.map((some) => {
    const change = { notes: 0, bytes: 0, kernel: 0 };
    for (const { path, before, after } of some) {
      change[path === KERNEL_FILE ? 'kernel' : 'bytes'] += sizeOf(after) - sizeOf(before);
      if (path !== KERNEL_FILE) change.notes += Number(Boolean(after)) - Number(Boolean(before));
    }
    return change;
  });
}

async function growthOf(home: Home, days: number): Promise<GrowthPoint[]> {
  const points = await sample(home, days);
  const sizes = new Map(known).set(EMPTY_TREE, { notes: 0, bytes: 0, kernel: 0 });
  const commits = [...new Set(points.map(({ commit }) => commit))];
  const pairs = commits
    .map((commit, index): [string, string] => [commits[index - 1] ?? EMPTY_TREE, commit])
    .filter(([, commit]) => !sizes.has(commit));
  const changes = pairs.length > 0 ? await changesOver(home.repository, pairs) : [];
  if (known.size > MOST_DAYS) known.clear();
  for (const [index, [from, to]] of pairs.entries()) {
    const [{ notes, bytes, kernel }, change] = [sizes.get(from) as Size, changes[index] as Size];
    const size = { notes: notes + change.notes, bytes: bytes + change.bytes, kernel: kernel + change.kernel };
    for (const map of [sizes, known]) map.set(to, size);
  }
  return points.map(({ date, commit }) => ({ date, ...(sizes.get(commit) as Size) }));
}

export const growth = operation({
  name: 'memory growth',
  summary: `Show the notes and the kernel as they were committed on up to ${MOST_POINTS} days, oldest first.`,
  parameters: {
    days: { help: `How far back; 30 if left out, and at most ${MOST_DAYS}.`, type: 'count', optional: true },
  },
  async owner({ home }, { days = 30 }) {
    if (days > MOST_DAYS) throw new Refusal(`\`days\` may be at most ${MOST_DAYS}.`, undefined, 'usage');
    const data = await growthOf(home, days);
    const rows = data.map(({ date, notes, bytes, kernel }) => [date, ...[notes, bytes, kernel].map(formatCount)]);
    return { data, text: columns([['DAY', 'NOTES', 'THEIR BYTES', 'KERNEL'], ...rows]) };
  },
});
