import { formatCount, formatUsd, plural } from '../../base/text/quantity.ts';
import {
  type Amounts,
  isReply,
  type SpendRow,
  type StartRow,
  UNKNOWN_USAGE,
  type Usage,
  type WakeRecord,
} from './ledger.ts';

export const DIMENSIONS = ['wakes', 'minutes', 'usd', 'tokens'] as const;

export interface Tally {
  /** What counts against the caps, with the reservations of running wakes. */
  charged: Amounts;
  /** The night's part of that. */
  night: Amounts;
  /** The sum of what is known, and how many wakes are missing from it. */
  known: { usd: number; tokens: number };
  unknown: { usd: number; tokens: number };
  /** The dollars among those that were booked with `spend`. */
  outside: number;
  replies: number;
}

export interface Spending {
  day: Tally;
  month: Tally;
  unreadable: string[];
}

export function noAmounts(): Amounts {
  return { usd: 0, tokens: 0, minutes: 0, wakes: 0 };
}

/** `summed` are the tallies of further wakes, without outside costs. */
export function tally(wakes: WakeRecord[], spends: Pick<SpendRow, 'usd'>[], summed: Tally[] = []): Tally {
  // A correction takes back earlier outside costs: never what an engine used, nor what is booked later.
  const outside = spends.reduce((sum, { usd }) => Math.max(0, sum + usd), 0);
  const total: Tally = {
    charged: { ...noAmounts(), usd: outside },
    night: noAmounts(),
    known: { usd: outside, tokens: 0 },
    unknown: { usd: 0, tokens: 0 },
    outside,
    replies: wakes.filter(({ start }) => isReply(start)).length,
  };
  for (const part of summed) {
    total.replies += part.replies;
    for (const name of DIMENSIONS) {
      total.charged[name] += part.charged[name];
      total.night[name] += part.night[name];
    }
    for (const name of ['usd', 'tokens'] as const) {
      total.known[name] += part.known[name];
      total.unknown[name] += part.unknown[name];
    }
  }
  for (const { start, end } of wakes) {
    // While it runs, it is inside its parent's reservation.
    if (start.parent && !end) continue;
    const charged = end?.charged ?? charge(start, UNKNOWN_USAGE, start.reserved.minutes);
    for (const name of DIMENSIONS) {
      total.charged[name] += charged[name];
      if (start.purpose === 'night') total.night[name] += charged[name];
    }
    for (const name of ['usd', 'tokens'] as const) {
      const used = end?.usage[name] ?? null;
      if (used === null) total.unknown[name] += 1;
      else total.known[name] += used;
    }
  }
  return total;
}

/**
 * An engine that should have reported and did not is charged all that it was allowed. The minutes of a wake that another
 * started pass within that one's.
 */
export function charge({ metering, reserved, parent }: StartRow, usage: Usage, minutes: number): Amounts {
  const owed = (name: keyof Usage) => usage[name] ?? (metering === 'none' ? 0 : reserved[name]);
  const own = parent ? 0 : Math.ceil(minutes * 1000) / 1000;
  return { usd: owed('usd'), tokens: owed('tokens'), minutes: own, wakes: reserved.wakes };
}

/** The total, or null where nothing is known of it. */
export function knownTotal(total: Tally, name: keyof Usage): number | null {
  return total.unknown[name] > 0 && total.known[name] === 0 ? null : total.known[name];
}

export function describeTotal(total: Tally, name: keyof Usage): string {
  const format = name === 'usd' ? formatUsd : formatCount;
  const known = knownTotal(total, name);
  const missing = total.unknown[name];
  const sum = known === null ? 'unknown' : format(known) + (missing ? ` + ${plural(missing, 'wake')} unknown` : '');
  return total.charged[name] - total.known[name] > 1e-6 ? `${sum} (counted as ${format(total.charged[name])})` : sum;
}

export function describeUsage({ usd, tokens }: Usage): string {
  if (usd === null && tokens === null) return 'cost unknown';
  return `${usd === null ? 'cost unknown' : formatUsd(usd)}, ${tokens === null ? 'tokens unknown' : plural(tokens, 'token')}`;
}
