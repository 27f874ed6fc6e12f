import { activeSpan } from '../home/active-hours.ts';
import { formatCount, formatUsd, MINUTE } from '../home/quantity.ts';
import { SETTING_KEYS, type Settings } from '../home/setting-table.ts';
import { addDays, instantOf, localDate } from '../home/time.ts';
import type { Amounts, Purpose } from './ledger.ts';
import { DIMENSIONS, noAmounts, type Spending } from './spending.ts';

/** The share of a day's budget that is free from its first minute. The rest is released evenly. */
const BURST = 0.25;
/** A wake is not started on less than this share of its usual allowance: it would only be cut off, and still cost. */
const SLIVER = 0.1;

const CAPS = SETTING_KEYS.filter((key) => /^budget\.(wake|day|month)\./.test(key));

export type Decision =
  | { granted: Amounts }
  | { refused: string; cap: 'month' | 'day' | 'pace'; until: number }
  | { refused: string; cap: 'zero' };

/** What the budget needs to know of a kind of wake. */
interface Claimant {
  name: string;
  timeout?: number;
}

const WORK: Claimant = { name: 'work' };

function perWake(settings: Settings, kind: Claimant): Amounts {
  const own = settings.kinds.get(kind.name);
  const minutes = (own?.timeout ?? kind.timeout ?? settings['wake.timeout']) / MINUTE;
  return { usd: own?.usd ?? settings['budget.wake.usd'], tokens: settings['budget.wake.tokens'], minutes, wakes: 1 };
}

/** The day's caps, less the shares that are kept from this purpose. */
export function dayLimits(settings: Settings, purpose: Purpose): Amounts {
  const { 'budget.keep.night': night, 'budget.keep.owner': owner } = settings;
  const kept = { self: [night, owner], answer: [night], night: [], owner: [] }[purpose];
  const limits = noAmounts();
  for (const name of DIMENSIONS) {
    const cap = settings[`budget.day.${name}`];
    const whole = (amount: number) => (name === 'wakes' ? Math.floor(amount + 1e-9) : amount);
    limits[name] = kept.reduce((left, share) => left - whole(cap * share), cap);
  }
  return limits;
}

function figure(name: keyof Amounts, amount: number): string {
  if (name === 'usd') return formatUsd(amount);
  return name === 'minutes' ? String(Number(amount.toFixed(2))) : formatCount(amount);
}

function tooLittle(left: number, limit: number, usual: number): boolean {
  return left < 1e-9 || left < SLIVER * Math.min(limit, usual);
}

/** When the day will have released as much of its budget as has been used. */
function pacedUntil(date: string, settings: Settings, used: Amounts, limits: Amounts): number {
  const fraction = Math.max(...DIMENSIONS.map((name) => used[name] / limits[name]));
  const [start, end] = activeSpan(date, settings);
  return fraction <= BURST ? 0 : Math.ceil(start + ((fraction - BURST) / (1 - BURST)) * (end - start));
}

/** The one budget gate: what a wake may use if it starts now, or why it may not and until when. */
export function allowance(
  settings: Settings,
  spending: Spending,
  purpose: Purpose,
  now: number,
  kind = WORK,
): Decision {
  const zero =
    CAPS.find((key) => settings[key] === 0) ?? (settings.kinds.get(kind.name)?.usd === 0 && `kinds.${kind.name}.usd`);
  if (zero) return { refused: `${zero} is 0, which allows no wake.`, cap: 'zero' };

  const today = localDate(now, settings.timezone);
  const midnight = (date: string) => instantOf(date, 0, settings.timezone);
  const granted = perWake(settings, kind);
  const used = spending.day.charged;
  const limits = dayLimits(settings, purpose);

  const monthCap = settings['budget.month.usd'];
  const monthUsed = spending.month.charged.usd;
  if (tooLittle(monthCap - monthUsed, monthCap, granted.usd)) {
    const refused = `The month's cap is reached: ${formatUsd(monthUsed)} of ${formatUsd(monthCap)} (budget.month.usd).`;
    return { refused, cap: 'month', until: midnight(`${addDays(`${today.slice(0, 8)}28`, 4).slice(0, 8)}01`) };
  }

  for (const name of DIMENSIONS) {
    const left = limits[name] - used[name];
    if (tooLittle(left, limits[name], granted[name])) {
      const cap = settings[`budget.day.${name}`];
      const rest = limits[name] < cap && used[name] < cap ? ' The rest is kept (budget.keep).' : '';
      const refused = `The day's cap is reached: ${figure(name, used[name])} of ${figure(name, cap)} (budget.day.${name}).`;
      return { refused: refused + rest, cap: 'day', until: midnight(addDays(today, 1)) };
    }
    granted[name] = Math.min(granted[name], left);
  }
  granted.usd = Math.min(granted.usd, monthCap - monthUsed);

  const until = purpose === 'self' && settings['budget.pace'] ? pacedUntil(today, settings, used, limits) : 0;
  return until > now
    ? { refused: "The day's budget is being spread over the day (budget.pace).", cap: 'pace', until }
    : { granted };
}

/** The most that the caps let 31 days cost. */
export function worstMonth(settings: Settings): { usd: number; wakes: number; hours: number } {
  const wakes = 31 * settings['budget.day.wakes'];
  const dearest = Math.max(settings['budget.wake.usd'], ...[...settings.kinds.values()].map(({ usd }) => usd ?? 0));
  return {
    usd: Math.min(settings['budget.month.usd'], 31 * settings['budget.day.usd'], wakes * dearest),
    wakes,
    hours: Math.min(31 * settings['budget.day.minutes'], wakes * perWake(settings, WORK).minutes) / 60,
  };
}
