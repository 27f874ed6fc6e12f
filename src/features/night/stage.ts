import { explain } from '../../base/text/refusal.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import { zoneOf } from '../../kernel/gate/zones.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { NIGHT_STEPS, type OpenStep, type StepResult } from './night-steps.ts';
import { hasChangedSince, type Night, type Step, stepOf, textOf } from './record.ts';

/** A night, as its stages see it. They run under the writer's lock. */
export interface Tonight extends JobContext {
  night: Night;
  previous: Night | undefined;
  /** The wakes that were running when it began. */
  awaited: string[];
}

export interface Report extends StepResult {
  isSkipped?: boolean;
  artefact?: Step['artefact'];
  /** Adds to the commit that records the stage. */
  write?(tx: Transaction): void;
}

export interface Stage {
  name: string;
  /** Safe to repeat, since a kill may come between its work and its record. */
  run(tonight: Tonight): Promise<Report> | Report;
  /** For a stage that was reported as done: what its artefacts do not bear out. */
  confirm(tonight: Tonight, step: Step): Promise<string | false | undefined> | string | false | undefined;
}

export function skipped(why: string, artefact?: Step['artefact']): Report {
  return { isSkipped: true, evidence: [why], artefact };
}

export function joinStepResults(all: StepResult[]): Required<StepResult> {
  return {
    evidence: all.flatMap(({ evidence }) => evidence),
    faults: all.flatMap(({ faults = [] }) => faults),
    warnings: all.flatMap(({ warnings = [] }) => warnings),
  };
}

/** A feature that throws fails the step, and the others still have their turn. */
export async function askFeatures(context: JobContext, step: OpenStep) {
  const { home, signal } = context;
  const all: StepResult[] = [];
  for (const { name, value: steps } of NIGHT_STEPS.entries(home)) {
    try {
      all.push((await steps[step]?.(home, context)) ?? { evidence: [] });
    } catch (error) {
      if (signal.aborted) throw error;
      all.push({ evidence: [], faults: [`The feature "${name}" failed: ${explain(error)}`] });
    }
  }
  return joinStepResults(all);
}

/** The artefact of a stage that looks at the files. */
export async function lookedAt({ home }: JobContext): Promise<Record<string, string>> {
  return { commit: (await home.repository.head()) ?? '', date: home.today() };
}

/** Set if such a stage has passed today, on files that are still the same. */
export async function alreadyPassed({ home, previous }: Tonight, name: string): Promise<Report | undefined> {
  const last = stepOf(previous, name);
  if (!last || last.status === 'failed' || textOf(last, 'date') !== home.today()) return undefined;
  if (await hasChangedSince(home, textOf(last, 'commit'), (path) => zoneOf(path) !== 'record')) return undefined;
  return { ...skipped('It has run today, and no file has changed since.', last.artefact), warnings: last.warnings };
}
