// Caps on what several homes spend together in a day, such as all the homes that use one login.

import { formatCount, formatUsd } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import * as type from '../settings/types.ts';
import { tooLittle } from './allowance.ts';
import type { Amounts, Metering } from './ledger.ts';

/** The two amounts that shared caps limit. */
export type Share = Pick<Amounts, 'usd' | 'wakes'>;
/** Null is no cap. */
export type SharedCaps = Record<keyof Share, number | null>;

/** What a home's own budget has granted to a wake, before the shared caps are applied. */
export interface HomeGrant {
  granted: Amounts;
  metering: Metering;
  isFree: boolean;
}

/** Parses a cap from a command line. `off` is no cap. */
export function readCap(name: keyof Share, text: string): number | null {
  const kind = name === 'usd' ? type.dollars : type.count;
  const cap = text === 'off' ? null : kind.read(text);
  if (cap !== undefined) return cap;
  throw new Refusal(`\`${name}\` must be ${kind.expected}, or off; not \`${oneLine(text, 20)}\`.`, undefined, 'usage');
}

export const hasCap = ({ usd, wakes }: SharedCaps) => usd !== null || wakes !== null;

export function describeShare({ usd, wakes }: Share, caps: SharedCaps): string {
  const of = (cap: number | null, format: (amount: number) => string) => (cap === null ? '' : ` of ${format(cap)}`);
  return `${formatUsd(usd)}${of(caps.usd, formatUsd)}, ${formatCount(wakes)}${of(caps.wakes, formatCount)} wakes`;
}

/**
 * Cuts a home's grant down to what the shared caps have left. `held` is what counts against those caps until the wake
 * lands. Undefined if there is no room. A wake that calls no model always has room.
 */
export function fitSharedCaps(
  caps: SharedCaps,
  used: Share,
  { granted, metering, isFree }: HomeGrant,
): { granted: Amounts; held: Share } | undefined {
  if (isFree) return { granted, held: { usd: 0, wakes: 0 } };
  const left = (name: keyof Share) => (caps[name] ?? Number.POSITIVE_INFINITY) - used[name];
  if (
    (granted.wakes > 0 && left('wakes') < granted.wakes) ||
    tooLittle(left('usd'), caps.usd ?? granted.usd, granted.usd)
  )
    return undefined;
  const usd = Math.min(granted.usd, left('usd'));
  return { granted: { ...granted, usd }, held: { usd: metering === 'none' ? 0 : usd, wakes: granted.wakes } };
}
