// Finds where the clock went back, from the times of the runtime's own commits, and records it for `record-order.ts`.
import { join } from 'node:path';
import { jsonLines, parseJson } from '../../base/files/files.ts';
import { readCache, sealed, unsealed, writeCache } from '../../base/files/local-cache.ts';
import { DAY, SECOND } from '../../base/text/quantity.ts';
import { iso } from '../../base/time/time.ts';
import type { Files, Home } from './home.ts';
import { DATED_FILE, readSetbacks, type Setback } from './record-order.ts';

/** A smaller step back is no setback. A time server makes such corrections often. */
const TOLERANCE = 10 * SECOND;

/** A commit, and what the clock said. */
interface Reading {
  commit: string;
  time: number;
  /** The date in the owner's time zone. The date also goes back when the owner moves west. */
  date?: string;
}

const lastReadingPath = (home: Home) => join(home.repository.local, 'clock');

/** The reading that the last transaction in this working copy saved. */
function lastReading(home: Home): Reading | undefined {
  return parseJson(unsealed('', readCache(lastReadingPath(home))) ?? '') as Reading | undefined;
}

export function readClock(home: Home, head: string | undefined): Required<Reading> {
  return { commit: head ?? '', time: home.now(), date: home.today() };
}

/**
 * Saves a reading, so that the next transaction need not read the history. `began` is the reading from the start of
 * this one.
 */
export function keepClockReading(home: Home, head: string | undefined, began: Required<Reading>): void {
  const { commit, time, date } = readClock(home, head);
  const reading = { commit, time: Math.max(time, began.time), date: [date, began.date].sort()[1] };
  writeCache(lastReadingPath(home), sealed('', JSON.stringify(reading)));
}

/** Newest first: the commits since the last reading and then that, or without one the whole history. */
async function earlierReadings(home: Home, head: string): Promise<Reading[]> {
  const { repository } = home;
  const kept = lastReading(home);
  if (kept?.commit === head) return [kept];
  const since = kept && (await repository.isAncestor(kept.commit)) ? [kept] : [];
  const range = [head, ...since.map(({ commit }) => `^${commit}`), '--'];
  const lines = await repository.commits('--first-parent', '--timestamp', '--committer=^selfsame <', ...range);
  return [...lines.map((line) => ({ commit: line.slice(-40), time: Number.parseInt(line, 10) * SECOND })), ...since];
}

async function describeSetback(home: Home, commit: string, time: number, earlier: Setback[]): Promise<Setback> {
  // No time zone is a whole day behind.
  const date = iso(time - DAY).slice(0, 10);
  const changed = (await home.repository.files(commit, ...home.paths.orderedFolders())).filter(({ path, size }) => {
    const day = DATED_FILE.exec(path)?.[1];
    const known = earlier.findLast(({ sizes }) => path in sizes)?.sizes[path];
    return home.paths.isOrdered(path) && (!day || day >= date) && size !== known;
  });
  return { commit, date, sizes: Object.fromEntries(changed.map(({ path, size }) => [path, size])) };
}

/** The lines that the setbacks' file lacks. Usually there are none, and finding that starts no process. */
export async function unrecordedSetbacks(home: Home, files: Files, now: Required<Reading>): Promise<string> {
  const found: { commit: string; time: number }[] = [];
  let later: Reading = now;
  for (const reading of now.commit ? await earlierReadings(home, now.commit) : []) {
    const isBack = later.time < reading.time - TOLERANCE || now.date < (reading.date ?? '');
    if (isBack && readSetbacks(files).some(({ commit }) => commit === reading.commit)) break;
    if (isBack) found.unshift({ commit: reading.commit, time: later.time });
    later = reading;
  }
  const fresh: Setback[] = [];
  for (const { commit, time } of found) {
    const setback = await describeSetback(home, commit, time, [...readSetbacks(files), ...fresh]);
    if (Object.keys(setback.sizes).length > 0) fresh.push(setback);
  }
  return jsonLines(fresh);
}

/** Whether the ledger has days that are yet to come, while no transaction has looked at this copy's history. */
export function mayHaveUnrecordedSetback(home: Home): boolean {
  if (lastReading(home)) return false;
  const latest = home.list('ledger').findLast((name) => DATED_FILE.test(name)) ?? '';
  return latest.slice(0, 10) > home.today();
}
