// A month of ledger takes longer to parse than the rest of a wake, so the sums of past days are kept.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { unlessAbsent } from '../../base/files/files.ts';
import { readCache, sealed, unsealed, writeCache } from '../../base/files/local-cache.ts';
import { packageVersion } from '../../base/system/package.ts';
import { SECOND } from '../../base/text/quantity.ts';
import type { Home } from '../home/home.ts';
import { dayPath, ledgerDates, readDay } from './ledger.ts';
import { tally } from './spending.ts';

export const DAYS_KEPT = 366;
/** File times are coarse, so a file that is younger than this could change again and keep them. */
const SETTLING = 2 * SECOND;

function sumUp(home: Home, date: string) {
  const { wakes, spends, unreadable } = readDay(home, date);
  const starts = wakes.map(({ start }) => Date.parse(start.at)).sort((one, other) => one - other);
  const ends = wakes.flatMap(({ end }) => end ?? []);
  const byKind = Map.groupBy(wakes, ({ start }) => start.kind);
  return {
    /** Without the outside costs, since a correction reaches back over days. */
    total: tally(wakes, []),
    spends: spends.map(({ at, usd }) => ({ at, usd })),
    unreadable,
    /** When its first wake began and its last, if it has any. */
    span: [...starts.slice(0, 1), ...starts.slice(-1)],
    wakes: wakes.length,
    unfinished: ends.filter(({ outcome }) => outcome !== 'done').length,
    landed: ends.reduce((sum, { landed }) => sum + landed, 0),
    kinds: [...byKind].map(([kind, some]) => ({ kind, wakes: some.length, usd: tally(some, []).known.usd })),
  };
}

export type DaySum = ReturnType<typeof sumUp>;

/** Each line is a date and its sum, sealed on the state of the day's file. No editor can set a file's change time back. */
class Kept {
  readonly #home: Home;
  readonly #version = packageVersion();
  readonly #path: string;
  readonly #text: string;
  readonly #lines: Map<string, string>;

  constructor(home: Home) {
    this.#home = home;
    this.#path = join(home.repository.local, 'day-sums');
    this.#text = readCache(this.#path);
    this.#lines = new Map(this.#text.split('\n').map((line) => [line.slice(0, 10), line]));
  }

  #look(date: string) {
    const file = unlessAbsent(() => statSync(this.#home.path(dayPath(date))));
    const stamp = [this.#version, date, file?.ino, file?.size, file?.mtimeMs, file?.ctimeMs].join();
    const lineOf = (json: string) => `${date} ${sealed(stamp, json)}`;
    const json = unsealed(stamp, this.#lines.get(date)?.slice(date.length + 1) ?? '');
    const isSettled = file !== undefined && Date.now() - file.ctimeMs > SETTLING;
    return { json, lineOf, isSettled };
  }

  sum(date: string): DaySum {
    const { json } = this.#look(date);
    return json ? JSON.parse(json) : sumUp(this.#home, date);
  }

  /** Only once a new day has passed. Until then, an older one that was edited is summed at each read. */
  renew(dates: string[]): void {
    if (this.#look(dates.at(-1) ?? '').json) return;
    const lines = dates.flatMap((date) => {
      const { json, lineOf, isSettled } = this.#look(date);
      if (json) return this.#lines.get(date) ?? [];
      return isSettled ? lineOf(JSON.stringify(sumUp(this.#home, date))) : [];
    });
    if (lines.join('\n') !== this.#text) writeCache(this.#path, lines.join('\n'));
  }
}

/** Gives the sum of a day's file as it is now. It writes nothing. */
export function daySums(home: Home): (date: string) => DaySum {
  const kept = new Kept(home);
  return (date) => kept.sum(date);
}

/** For a writer to call. Today's file is about to change, and is left out. */
export function cacheDaySums(home: Home): void {
  const today = home.today();
  const past = ledgerDates(home).filter((date) => date < today);
  try {
    if (past.length > 0) new Kept(home).renew(past.slice(-DAYS_KEPT));
  } catch {
    // An old file that cannot be read is for whoever needs that day to report.
  }
}
