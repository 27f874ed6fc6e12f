import type { Ground } from './ground.ts';

export interface Verdict {
  status: 'fired' | 'did-not-fire' | 'cannot-work';
  /** What was seen, or why nothing could be. */
  detail: string;
}

export interface Guard {
  name: string;
  /** The provocation, in words. */
  tried: string;
  /** Throws if the provocation itself went wrong, which proves nothing about the guard. */
  provoke(ground: Ground): Promise<Verdict>;
}

/** A sentence, or nothing to say. */
export type Remark = string | false | undefined;

const said = (remarks: Remark[]) => remarks.filter(Boolean).join(' ');

/** `faults` are the effects that the guard should have prevented. `notes` say how the drill differed from real life. */
export function verdict(faults: Remark[], evidence: string, ...notes: Remark[]): Verdict {
  return faults.some(Boolean)
    ? { status: 'did-not-fire', detail: said([...faults, ...notes]) }
    : { status: 'fired', detail: said([evidence, ...notes]) };
}

export function cannotWork(...reasons: Remark[]): Verdict {
  return { status: 'cannot-work', detail: said(reasons) };
}

/** That nothing happened is no evidence, unless the same attempt is seen to work where nothing forbids it. */
export function control(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}
