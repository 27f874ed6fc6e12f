import type { Depth } from '../gate/rules.ts';

/** A kind of wake is data. Every kind takes the one path in `wake.ts`. */
export interface Kind {
  name: string;
  /** Its instructions, as a file in the package. */
  prompt: string;
  depth: Depth;
}

export const WORK: Kind = { name: 'work', prompt: 'prompts/work.md', depth: 'slice' };

export const KINDS = [WORK];
