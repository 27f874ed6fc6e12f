// Caps on what several homes spend together in a day: those of one login, or those of a fleet.
import { formatCount, formatUsd } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import * as type from '../settings/types.ts';
import { tooLittle } from './allowance.ts';
import type { Amounts, Metering } from './ledger.ts';

export type Share = Pick<Amounts, 'usd' | 'wakes'>;
/** Null is no cap. */
export type SharedCaps = Record<keyof Share, number | null>;

/** What its home has granted to a launch. */
export interface HomeGrant {
  granted: Amounts;
  metering: Metering;
  isFree: boolean;
}

/** From a command line. `off` is no cap. */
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
 * What is left of a home's grant under the shared caps, and how much of those it holds until it lands. Undefined if
 * there is no room. A launch that calls no model always has room.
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
