// Turns a cron pattern and a time zone into instants.
import { Cron } from 'croner';
import { DAY, MINUTE } from '../../base/text/quantity.ts';
import { instantOf, iso, wallClock } from '../../base/time/time.ts';

/** When a routine runs: a cron pattern, read in an IANA time zone. */
export interface Timetable {
  /** Five fields, six with seconds first, or a word such as `@daily`. */
  cron: string;
  zone: string;
}

/**
 * Croner only matches wall-clock times here, in UTC. `instantOf` turns those into instants, so that daylight saving
 * follows the same rule as everywhere else in selfsame.
 */
function matcher(cron: string): Cron {
  return new Cron(cron, { utcOffset: 0, mode: '5-or-6-parts', sloppyRanges: true });
}

/** Why `cron` is not a valid schedule, or undefined if it is one. */
export function cronFault(cron: string): string | undefined {
  try {
    // Croner would read a pattern with a colon as a single date.
    if (cron.includes(':')) return 'it has a colon; 09:30 each day is "30 9 * * *"';
    if (!/^(@\w+|(\S+\s+){4,5}\S+)$/.test(cron)) return 'it needs five fields';
    return matcher(cron).nextRun(new Date(0)) ? undefined : 'no date ever matches it';
  } catch (error) {
    return (error as Error).message.replace(/^\w+: /, '').replace(/\.$/, '');
  }
}

/**
 * The scheduled instants after `after`. A time that daylight saving repeats comes once, and a time that it skips moves
 * forward by the gap.
 */
export function* occurrences({ cron, zone }: Timetable, after: number): Generator<number> {
  const pattern = matcher(cron);
  const reading = (instant: number) => Date.parse(`${wallClock(instant, zone).replace(' ', 'T')}Z`);
  let last = after;
  // Starts early enough that, just after the clocks go forward, a time from the skipped hour is still found.
  let wall = pattern.nextRun(new Date(Math.min(reading(after), reading(after - DAY) + DAY)));
  for (; wall; wall = pattern.nextRun(wall)) {
    const instant = Math.round(instantOf(iso(wall.getTime()).slice(0, 10), (wall.getTime() % DAY) / MINUTE, zone));
    if (instant <= last) continue;
    last = instant;
    yield instant;
  }
}

export function nextOccurrence(timetable: Timetable, after: number): number | undefined {
  return occurrences(timetable, after).next().value;
}
