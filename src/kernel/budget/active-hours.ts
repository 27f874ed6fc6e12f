// The hours and days in which the owner lets the agent wake by itself (`wake.hours`, `wake.days`).

import { addDays, instantOf, localDate, weekday } from '../../base/time/time.ts';
import type { Settings } from '../settings/table.ts';

const WHOLE_DAY = { from: 0, to: 24 * 60 };

/** The first instant from `instant` on that is within the active hours of an active day. */
export function nextActive(instant: number, settings: Settings): number {
  const { timezone, 'wake.hours': hours, 'wake.days': days } = settings;
  if (!hours && days.length === 0) return instant;
  const { from, to } = hours ?? WHOLE_DAY;
  // Yesterday's hours may run overnight into today.
  for (let date = addDays(localDate(instant, timezone), -1); ; date = addDays(date, 1)) {
    if (days.length > 0 && !days.includes(weekday(date))) continue;
    const opens = instantOf(date, from, timezone);
    if (instant <= opens || instant < instantOf(date, to, timezone)) return Math.max(instant, opens);
  }
}

/** The part of a calendar day over which its budget is spread. */
export function activeSpan(date: string, settings: Settings): [start: number, end: number] {
  const hours = settings['wake.hours'];
  const { from, to } = hours && hours.to <= WHOLE_DAY.to ? hours : WHOLE_DAY;
  return [instantOf(date, from, settings.timezone), instantOf(date, to, settings.timezone)];
}
