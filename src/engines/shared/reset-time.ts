import { addDays, instantOf, isZone, localDate } from '../../base/time/time.ts';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const PATTERN =
  /(?:resets?|try again) (?:at |on )?(?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:\d{4} )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap])m(?: \(([^)]+)\))?/i;

/** The next time that matches `resets 5pm (Europe/Vilnius)`, or `try again at Jan 3rd, 2027 9:30 AM`. */
export function parseReset(text: string, now: number, defaultZone: string): number | undefined {
  const [, month, day, hour, minute = 0, half, named] = PATTERN.exec(text) ?? [];
  if (!hour) return undefined;
  const zone = named && isZone(named) ? named : defaultZone;
  const minutes = ((Number(hour) % 12) + (half?.toLowerCase() === 'p' ? 12 : 0)) * 60 + Number(minute);
  const isNamedDay = (date: string) =>
    !month || (MONTHS[Number(date.slice(5, 7)) - 1] === month.toLowerCase() && Number(date.slice(8)) === Number(day));
  return Array.from({ length: 33 }, (_, days) => addDays(localDate(now, zone), days))
    .filter(isNamedDay)
    .map((date) => instantOf(date, minutes, zone))
    .find((instant) => instant > now);
}
