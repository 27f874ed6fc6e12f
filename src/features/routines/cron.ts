import { Cron } from 'croner';
import { DAY, MINUTE } from '../../base/text/quantity.ts';
import { instantOf, iso, wallClock } from '../../base/time/time.ts';

export interface Timetable {
  /** Five fields, six with seconds first, or a word such as `@daily`. */
  cron: string;
  zone: string;
}

/** It only matches wall clock readings. Which instant one stands for is our rule, the same as everywhere else. */
function matcher(cron: string): Cron {
  return new Cron(cron, { utcOffset: 0, mode: '5-or-6-parts', sloppyRanges: true });
}

/** Why this is no schedule, if it is none. */
export function cronFault(cron: string): string | undefined {
  try {
    // Croner would take it for one date.
    if (cron.includes(':')) return 'it has a colon; 09:30 each day is "30 9 * * *"';
    if (!/^(@\w+|(\S+\s+){4,5}\S+)$/.test(cron)) return 'it needs five fields';
    return matcher(cron).nextRun(new Date(0)) ? undefined : 'it never comes';
  } catch (error) {
    return (error as Error).message.replace(/^\w+: /, '').replace(/\.$/, '');
  }
}

/** The times after an instant. One that DST repeats comes once, and one that it skips moves forward by the gap. */
export function* occurrences({ cron, zone }: Timetable, after: number): Generator<number> {
  const pattern = matcher(cron);
  const reading = (instant: number) => Date.parse(`${wallClock(instant, zone).replace(' ', 'T')}Z`);
  let last = after;
  // Just after a gap, a time from inside it is still to come.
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
