import type { Depth } from '../gate/rules.ts';
import type { WAKE_KINDS } from '../home/engine-settings.ts';
import { HOUR } from '../home/quantity.ts';

/** A kind of wake is data. Every kind takes the one path in `wake.ts`. */
export interface Kind {
  name: (typeof WAKE_KINDS)[number];
  /** Its instructions, as a file in the package. */
  prompt: string;
  depth: Depth;
  /** It is a link of the chain: it answers arrivals, obeys a pause, and decides when the next wake is. */
  isChained: boolean;
  /** In place of `wake.timeout`. */
  timeout?: number;
}

export const WORK: Kind = { name: 'work', prompt: 'prompts/work.md', depth: 'slice', isChained: true };
export const TALK: Kind = { name: 'talk', prompt: 'prompts/talk.md', depth: 'whole', isChained: false, timeout: HOUR };

export const KINDS = [WORK, TALK];
