// Warns the owner before the directives reach their size limit. No directive is ever dropped to make room.

import { formatCount, KB } from '../../base/text/quantity.ts';
import { readDirectives, sizeOf } from '../../kernel/directives/directives.ts';
import type { Home } from '../../kernel/home/home.ts';
import { fitUndecided } from './undecided.ts';

const NEARLY_FULL = 0.8;

/**
 * The directives, or the undecided words, have nearly reached `limits.directives`. The owner gets this as a decision.
 */
export interface SizeWarning {
  /** What is nearly full, as a sentence. */
  text: string;
  /** A value for limits.directives that leaves room. */
  raised: string;
}

export function sizeWarningOf(home: Home): SizeWarning | undefined {
  const limit = home.settings['limits.directives'];
  const waiting = fitUndecided(home);
  const filed = sizeOf(readDirectives(home).directives);
  const isNearlyFull = (bytes: number) => bytes >= NEARLY_FULL * limit;
  const what = isNearlyFull(filed) ? 'Your directives' : isNearlyFull(waiting.bytes) && 'Your undecided words';
  if (!what) return undefined;
  const unfit = waiting.unfit.length > 0 ? `, and some undecided words are only named in a briefing` : '';
  return {
    text: `${what} have nearly used up the ${formatCount(limit)} bytes of limits.directives${unfit}.`,
    raised: `${Math.ceil((2 * limit) / KB)}KB`,
  };
}

export function describeSizeWarning({ text, raised }: SizeWarning): string {
  return `${text} Retire some, or raise it: selfsame config set limits.directives ${raised}`;
}
