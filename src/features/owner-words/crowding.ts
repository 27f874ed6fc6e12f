// The owner is asked before the directives run out of room. Nothing is ever dropped to make it.

import { formatCount, KB } from '../../base/text/quantity.ts';
import { readDirectives, sizeOf } from '../../kernel/directives/directives.ts';
import type { Home } from '../../kernel/home/home.ts';
import { fitUndecided } from './undecided.ts';

const NEARLY_FULL = 0.8;

export interface Crowding {
  /** What is nearly full, as a sentence. */
  text: string;
  /** A value for limits.directives that leaves room. */
  raised: string;
}

export function crowdingOf(home: Home): Crowding | undefined {
  const limit = home.settings['limits.directives'];
  const waiting = fitUndecided(home);
  const filed = sizeOf(readDirectives(home).directives);
  const isCrowded = (bytes: number) => bytes >= NEARLY_FULL * limit;
  const what = isCrowded(filed) ? 'Your directives' : isCrowded(waiting.bytes) && 'Your undecided words';
  if (!what) return undefined;
  const unfit = waiting.unfit.length > 0 ? `, and some undecided words are only named in a briefing` : '';
  return {
    text: `${what} have nearly used up the ${formatCount(limit)} bytes of limits.directives${unfit}.`,
    raised: `${Math.ceil((2 * limit) / KB)}KB`,
  };
}

export function describeCrowding({ text, raised }: Crowding): string {
  return `${text} Retire some, or raise it: selfsame config set limits.directives ${raised}`;
}
