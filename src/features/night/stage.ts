import { explain } from '../../base/text/refusal.ts';
import type { JobContext } from '../../kernel/api/schedule.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { NIGHT_STEPS, type OpenStep, type StepResult } from './night-steps.ts';
import { artefactText, hasChangedSince, type Night, type Step, stepOf } from './record.ts';

/** What a stage is given: the job's context and the record of the running night. Stages run under the writer's lock. */
export interface NightContext extends JobContext {
  night: Night;
  previous: Night | undefined;
  /** The wakes that were running when the night began. */
  awaited: string[];
}

/** What a stage returns. `runStages` turns it into the `Step` that is recorded. */
export interface StageReport extends StepResult {
  isSkipped?: boolean;
  artefact?: Step['artefact'];
  /** Adds to the commit that records the stage. */
  write?(tx: Transaction): void;
}

/**
 * One of the night's fixed stages, which `stages.ts` lists in order. A stage that fails is recorded, and the later ones
 * still run.
 */
export interface Stage {
  name: string;
  /** Safe to repeat, since a kill may come between its work and its record. */
  run(tonight: NightContext): Promise<StageReport> | StageReport;
  /** Checks a stage that was recorded as done against its artefacts. Returns the discrepancy, if there is one. */
  confirm(tonight: NightContext, step: Step): Promise<string | false | undefined> | string | false | undefined;
}

export function skipped(why: string, artefact?: Step['artefact']): StageReport {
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

/** The artefact of a stage that only reads the files: which commit it checked, and on which date. */
export async function checkedFilesArtefact({ home }: JobContext): Promise<Record<string, string>> {
  return { commit: (await home.repository.head()) ?? '', date: home.today() };
}

/** A report that skips such a stage, if it has passed today and no file has changed since. */
export async function alreadyPassed({ home, previous }: NightContext, name: string): Promise<StageReport | undefined> {
  const last = stepOf(previous, name);
  if (!last || last.status === 'failed' || artefactText(last, 'date') !== home.today()) return undefined;
  if (await hasChangedSince(home, artefactText(last, 'commit'), (path) => home.paths.zoneOf(path) !== 'record'))
    return undefined;
  return { ...skipped('It has run today, and no file has changed since.', last.artefact), warnings: last.warnings };
}
