// The `memory growth` operation: the size of the notes and the kernel over time, read from git history.
import { join } from 'node:path';
import { readCache, sealed, unsealed, writeCache } from '../../base/files/local-cache.ts';
import { parseDifferences, type Repository } from '../../base/git/repository.ts';
import { packageVersion } from '../../base/system/package.ts';
import { formatCount, SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { columns } from '../../base/text/text.ts';
import { addDays, instantOf } from '../../base/time/time.ts';
import { operation } from '../../kernel/api/operation.ts';
import type { Home } from '../../kernel/home/home.ts';
import { tierOf } from '../search/tiers.ts';
import { KERNEL_FILE } from './hot.ts';

const MOST_DAYS = 366;
const MOST_POINTS = 31;
/** The days that the dashboard's chart offers. */
const CHARTED = [7, 30, 90, 365];
const PATHS = ['memory', KERNEL_FILE];

interface Size {
  notes: number;
  /** The total size of the notes. */
  bytes: number;
  kernel: number;
}

export type GrowthPoint = Size & { date: string };

/** Sizes by commit id, cached for a long-lived process such as the dashboard's. */
const known = new Map<string, Size>();

/** The last commit before a time in seconds, if there is one. */
async function commitBefore(repository: Repository, end: number, from: string): Promise<string> {
  return (await repository.git(['rev-list', '--first-parent', `--min-age=${end - 1}`, '-n1', from, '--'])).text;
}

/**
 * The cached results of `commitsBefore`. Walking a year of history is slow, and the result holds until the day ends.
 */
const walked = new Map<string, (string | undefined)[]>();

/** The last commit before each of the times in `ends`, which are latest first. */
async function commitsBefore(repository: Repository, ends: number[]): Promise<(string | undefined)[]> {
  const latest = ends[0];
  const since = ends.at(-1);
  const from = latest && (await commitBefore(repository, latest, 'HEAD'));
  if (!from || !since) return [];
  const key = [from, ...ends].join();
  const before = walked.get(key);
  if (before) return before;
  const [{ text }, oldest] = await Promise.all([
    // Otherwise git writes each line by itself, which takes longer than finding it.
    repository.git(['rev-list', '--first-parent', '--timestamp', `--max-age=${since}`, from, '--'], {
      env: { GIT_FLUSH: '0' },
    }),
    commitBefore(repository, since, from),
  ]);
  const lines = text.split('\n');
  let at = 0;
  const commits = ends.map((end) => {
    while (Number.parseInt(lines[at] ?? '', 10) >= end) at++;
    return lines[at]?.slice(-40) || oldest;
  });
  if (walked.size > MOST_POINTS) walked.clear();
  walked.set(key, commits);
  return commits;
}

/** The last commit of each of some evenly spaced days, oldest first. */
async function sample(home: Home, days: number): Promise<{ date: string; commit: string }[]> {
  const step = Math.ceil(days / MOST_POINTS);
  const dates = Array.from({ length: Math.ceil(days / step) }, (_, index) => addDays(home.today(), -index * step));
  const [tonight = 0, ...ends] = dates.map((date) => instantOf(addDays(date, 1), 0, home.settings.timezone) / SECOND);
  const found = await Promise.all([
    commitBefore(home.repository, tonight, 'HEAD'),
    commitsBefore(home.repository, ends),
  ]);
  return found
    .flat()
    .flatMap((commit, index) => (commit ? { date: dates[index] as string, commit } : []))
    .reverse();
}

const NOTHING: Size = { notes: 0, bytes: 0, kernel: 0 };

const plus = (one: Size, other: Size): Size => ({
  notes: one.notes + other.notes,
  bytes: one.bytes + other.bytes,
  kernel: one.kernel + other.kernel,
});

/** What one file adds to a `Size`. With a `sign` of -1, what removing the file takes away. */
function weightOf(path: string, bytes: number, sign = 1): Size {
  if (path === KERNEL_FILE) return { ...NOTHING, kernel: sign * bytes };
  return tierOf(path) === 'cool' ? { notes: sign, bytes: sign * bytes, kernel: 0 } : NOTHING;
}

async function sizeAt(repository: Repository, commit: string): Promise<Size> {
  const files = await repository.files(commit, ...PATHS);
  return files.map(({ path, size }) => weightOf(path, size)).reduce(plus, NOTHING);
}

/**
 * The change in size between each pair of commits. With differences, git looks at each version of a note once, and not
 * once for every day.
 */
async function changesOver(repository: Repository, pairs: [commit: string, earlier: string][]): Promise<Size[]> {
  if (pairs.length === 0) return [];
  const ask = (args: string[], lines: string[]) =>
    repository.git(args, { input: lines.map((line) => `${line}\n`).join('') });
  const { stdout } = await ask(
    ['diff-tree', '--stdin', '--always', '-r', '-z', '--raw', '--no-renames', '--', ...PATHS],
    pairs.map((pair) => pair.join(' ')),
  );
  const parts = `${stdout}`.split(/(?<=^|\0)[0-9a-f]{40}\0/).slice(1);
  const differences = parts.map((part) => parseDifferences(Buffer.from(part)));
  const ids = [
    ...new Set(
      differences.flat().flatMap(({ before, after }) => [before, after].flatMap((entry) => entry?.slice(7) ?? [])),
    ),
  ];
  const lengths = (await ask(['cat-file', '--buffer', '--batch-check=%(objectsize)'], ids)).text.split('\n');
  const bytes = new Map(ids.map((id, index) => [id, Number(lengths[index]) || 0]));
  const side = (path: string, entry: string | null, sign: number) =>
    entry ? weightOf(path, bytes.get(entry.slice(7)) ?? 0, sign) : NOTHING;
  return differences.map((some) =>
    some.flatMap(({ path, before, after }) => [side(path, before, -1), side(path, after, 1)]).reduce(plus, NOTHING),
  );
}

const cachePath = ({ repository }: Home) => join(repository.local, 'growth');

/** Loads the cache that `keepGrowth` wrote. Its keys are commit ids, so an entry may be unused but is never stale. */
function loadCache(home: Home): void {
  const json = unsealed(packageVersion(), readCache(cachePath(home)));
  if (!json) return;
  const kept = JSON.parse(json) as { known: [string, Size][]; walked: [string, string[]][] };
  for (const [commit, size] of kept.known) known.set(commit, size);
  for (const [key, commits] of kept.walked) walked.set(key, commits);
}

/** For the night to call, so that the day's first look at the chart does not walk the history. */
export async function keepGrowth(home: Home): Promise<void> {
  known.clear();
  walked.clear();
  for (const days of CHARTED) await growthOf(home, days);
  writeCache(cachePath(home), sealed(packageVersion(), JSON.stringify({ known: [...known], walked: [...walked] })));
}

async function growthOf(home: Home, days: number): Promise<GrowthPoint[]> {
  const points = await sample(home, days);
  const commits = [...new Set(points.map(({ commit }) => commit))];
  const [first, ...later] = commits;
  if (!first) return [];
  const sizes = new Map(known);
  const pairs = later
    .map((commit, index): [string, string] => [commit, commits[index] as string])
    .filter(([commit]) => !sizes.has(commit));
  const [start, changes] = await Promise.all([
    sizes.get(first) ?? sizeAt(home.repository, first),
    changesOver(home.repository, pairs),
  ]);
  sizes.set(first, start);
  for (const [index, [commit, earlier]] of pairs.entries())
    sizes.set(commit, plus(sizes.get(earlier) as Size, changes[index] as Size));
  if (known.size > MOST_DAYS) known.clear();
  for (const commit of commits) known.set(commit, sizes.get(commit) as Size);
  return points.map(({ date, commit }) => ({ date, ...(sizes.get(commit) as Size) }));
}

export const growth = operation({
  name: 'memory growth',
  summary: `Show the notes and the kernel as they were committed on up to ${MOST_POINTS} days, oldest first.`,
  page: { reads: ['days'] },
  parameters: {
    days: { help: `How far back; 30 if left out, and at most ${MOST_DAYS}.`, type: 'count', optional: true },
  },
  async owner({ home }, { days = 30 }) {
    if (days > MOST_DAYS) throw new Refusal(`\`days\` may be at most ${MOST_DAYS}.`, undefined, 'usage');
    loadCache(home);
    const data = await growthOf(home, days);
    const rows = data.map(({ date, notes, bytes, kernel }) => [date, ...[notes, bytes, kernel].map(formatCount)]);
    return { data, text: columns([['DAY', 'NOTES', 'THEIR BYTES', 'KERNEL'], ...rows]) };
  },
});
