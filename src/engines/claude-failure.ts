import { addDays, instantOf, isZone, localDate } from '../home/time.ts';
import type { Ending } from './engine.ts';

/** What Claude Code's error channel said. Nothing that the model or a tool wrote is in here. */
export interface Failure {
  /** The `error` code of its synthetic message. */
  code?: string;
  status?: number;
  terminalReason?: string;
  text: string;
  /** Set when a rate limit event rejected the run, with the reset time if it gave one. */
  rejected?: { until?: number };
}

export const LOG_IN =
  'Run `claude` and then /login as this user, or store a valid key with `selfsame secret set ANTHROPIC_API_KEY --for work`.';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

/** The next time that matches `resets 5pm (Europe/Vilnius)` or `resets Jan 3, 9:30am (UTC)`. */
export function parseReset(text: string, now: number, defaultZone: string): number | undefined {
  const pattern =
    /resets? (?:at |on )?(?:([a-z]{3})[a-z]* (\d\d?),? (?:at )?)?(\d\d?)(?::(\d\d))? ?([ap])m(?: \(([^)]+)\))?/i;
  const [, month, day, hour, minute = 0, half, named] = pattern.exec(text) ?? [];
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

export function classify(failure: Failure, now: number, zone: string): Ending {
  const { code, status, text } = failure;
  const said = `Claude Code said: ${text || failure.terminalReason || 'nothing'}`;
  if (failure.terminalReason === 'budget_exhausted') {
    return { outcome: 'interrupted', reason: 'It reached the dollars allowed for this wake.' };
  }
  if (code === 'billing_error') {
    return { outcome: 'needs-login', reason: `Add credit to the account behind the API key. ${said}` };
  }
  if (code === 'authentication_failed' || status === 401 || /\/login\b|(oauth|refresh) token/i.test(text)) {
    return { outcome: 'needs-login', reason: `${LOG_IN} ${said}` };
  }
  if (failure.rejected || /hit your .*limit|(usage|hour|weekly) limit/i.test(text)) {
    return { outcome: 'limited', reason: said, until: failure.rejected?.until ?? parseReset(text, now, zone) };
  }
  return { outcome: 'failed', reason: said };
}
