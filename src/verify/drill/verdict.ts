// What the drill of one guard concludes, and the helpers that build that conclusion.

/**
 * The result of drilling one `Guard`. `fired` means that the guard stopped what it should. `cannot-work` means that
 * this home or machine gives the guard nothing to work with, so it was not tried.
 */
export interface Verdict {
  status: 'fired' | 'did-not-fire' | 'cannot-work';
  /** What was seen, or why nothing could be. */
  detail: string;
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

/**
 * Asserts the drill's control experiment. That an attempt had no effect is no evidence for a guard, unless the same
 * attempt is seen to work where nothing forbids it.
 */
export function control(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Error(otherwise);
}
