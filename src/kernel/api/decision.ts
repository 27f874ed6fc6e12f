// What waits for the owner's yes or no, in the form from which a chat or a page makes buttons.
import { blobId } from '../../base/git/git.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../home/home.ts';
import type { Feature } from './feature.ts';

/** A call of one of the owner's operations. */
export interface Choice {
  label: string;
  operation: string;
  input: Record<string, unknown>;
}

export interface Decision {
  kind: 'claim' | 'suggestion' | 'rules' | 'proposal' | 'held' | 'action';
  /** Such as OD-001. */
  id: string;
  /** When it began to wait. */
  at: string;
  title: string;
  /** The read operation whose text the owner should see before choosing, or that text. */
  detail: Omit<Choice, 'label'> | string;
  choices: Choice[];
}

/** It changes with what is to be decided, so that an old button cannot close a later claim of the same directive. */
export function keyOf({ id, at, title, detail }: Decision): string {
  return blobId(Buffer.from(JSON.stringify([id, at, title, detail]))).slice(0, 16);
}

/** Oldest first. */
export function allDecisions(features: Feature[], home: Home): Decision[] {
  const all = features.flatMap((feature) => feature.decisions?.(home) ?? []);
  return all.sort((one, other) => one.at.localeCompare(other.at));
}

export function findChoice(features: Feature[], home: Home, key: string, index: number): Choice {
  const choice = allDecisions(features, home).find((each) => keyOf(each) === key)?.choices[index];
  if (choice) return choice;
  throw new Refusal('That has been decided already, or has changed since it was shown. Nothing was done.');
}
