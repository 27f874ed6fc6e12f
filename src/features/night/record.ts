import * as v from 'valibot';
import { parseJson } from '../../base/files/files.ts';
import { dictionary, finiteNumber, readShape } from '../../base/files/shapes.ts';
import { instant } from '../../kernel/budget/ledger.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import { recordsBackwards } from '../../kernel/home/record-order.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { NIGHT_PATHS } from './paths.ts';

/** The record of the running night, or else of the last one. Each night that has ended is also a line in `FOLDER`. */
const CURRENT = 'ledger/night.json';
const FOLDER = 'ledger/nights';

const texts = v.array(v.string());
const moment = v.object({ at: instant, commit: v.pipe(v.string(), v.regex(/^[0-9a-f]{40}$/)) });

const step = v.object({
  name: v.string(),
  status: v.picklist(['done', 'skipped', 'failed']),
  at: instant,
  evidence: texts,
  faults: texts,
  warnings: texts,
  /** What the step produced. The waking step confirms it from this, and the next night learns what is done already. */
  artefact: v.optional(dictionary(v.union([v.string(), texts]))),
});

const night = v.looseObject({
  /** The owner's date on which it began, and a number if it was not that date's first. */
  id: v.pipe(v.string(), v.regex(/^\d{4}-\d\d-\d\d(\.\d+)?$/)),
  cause: v.string(),
  /** The epoch of the keeper or worker that ran the night. */
  epoch: finiteNumber,
  startedAt: instant,
  endedAt: v.nullable(instant),
  previous: v.nullable(v.string()),
  /** The night covers the time and the commits from `since`, where the last night ended, to `until`. */
  since: moment,
  until: v.nullable(moment),
  /** The owner asked to see the fold before it lands. */
  review: v.boolean(),
  resumed: finiteNumber,
  stages: v.array(step),
  waking: v.nullable(step),
});

/** The recorded outcome of one `Stage`, or of the waking that follows the stages. */
export type Step = v.InferOutput<typeof step>;
/**
 * The record of one night. Each stage that does something is committed as it ends, so a night that is killed resumes at
 * the next stage.
 */
export type Night = v.InferOutput<typeof night>;

const parseNight = (text: string | undefined) => (text ? readShape(night, parseJson(text)) : undefined);

const parseNights = (text: string) => text.split('\n').flatMap((line) => parseNight(line) ?? []);

function nightsOn(files: Files, date: string): Night[] {
  return parseNights(files.text(`${FOLDER}/${date}.jsonl`) ?? '');
}

/** The nights that have ended, newest first. */
export function nightsBackwards(files: Files): Generator<Night> {
  return recordsBackwards(files, FOLDER, parseNights);
}

export function latestNight(files: Files): Night | undefined {
  return parseNight(files.text(CURRENT)) ?? nightsBackwards(files).next().value;
}

export function endedNight(files: Files, id: string | null): Night | undefined {
  return id && /^[\d-]{10}/.test(id) ? nightsOn(files, id.slice(0, 10)).find((each) => each.id === id) : undefined;
}

export function newNightId(home: Home): string {
  const earlier = Math.max(0, ...nightsOn(home, home.today()).map(({ id }) => Number(id.slice(11)) || 1));
  return earlier > 0 ? `${home.today()}.${earlier + 1}` : home.today();
}

export function writeNight(tx: Transaction, record: Night): void {
  tx.as(NIGHT_PATHS).write(CURRENT, `${JSON.stringify(record, null, 2)}\n`);
  if (record.endedAt)
    tx.as(NIGHT_PATHS).append(`${FOLDER}/${record.id.slice(0, 10)}.jsonl`, `${JSON.stringify(record)}\n`);
}

export function stepOf(record: Night | undefined, name: string): Step | undefined {
  return record?.stages.find((each) => each.name === name);
}

export function artefactText(recorded: Step | undefined, field: string): string | undefined {
  const value = recorded?.artefact?.[field];
  return typeof value === 'string' ? value : undefined;
}

export function artefactList(recorded: Step | undefined, field: string): string[] {
  return [recorded?.artefact?.[field] ?? []].flat();
}

export function allSteps({ stages, waking }: Night): Step[] {
  return waking ? [...stages, waking] : stages;
}

export function troublesOf(record: Night | undefined, kind: 'faults' | 'warnings'): string[] {
  return record ? allSteps(record).flatMap((each) => each[kind].map((text) => `${each.name}: ${text}`)) : [];
}

/** Whether any path that `counts` differs between a commit and HEAD. The nights' own records never count. */
export async function hasChangedSince(
  { repository }: Home,
  commit: string | undefined,
  counts: (path: string) => boolean = () => true,
): Promise<boolean> {
  if (!commit || !/^[0-9a-f]{7,40}$/.test(commit) || !(await repository.isAncestor(commit))) return true;
  const differences = await repository.differencesBetween(commit, 'HEAD');
  return differences.some(({ path }) => path !== CURRENT && !path.startsWith(`${FOLDER}/`) && counts(path));
}
