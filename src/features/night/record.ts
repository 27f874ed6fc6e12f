import * as z from 'zod/mini';
import { parseJson } from '../../base/files/files.ts';
import { instant } from '../../kernel/budget/ledger.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import { recordsBackwards } from '../../kernel/home/record-order.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { NIGHT_PATHS } from './paths.ts';

/** The record of the running night, or else of the last one. Each night that has ended is also a line in `FOLDER`. */
const CURRENT = 'ledger/night.json';
const FOLDER = 'ledger/nights';

const texts = z.array(z.string());
const moment = z.object({ at: instant, commit: z.string().check(z.regex(/^[0-9a-f]{40}$/)) });

const step = z.object({
  name: z.string(),
  status: z.enum(['done', 'skipped', 'failed']),
  at: instant,
  evidence: texts,
  faults: texts,
  warnings: texts,
  /** What the step produced. The waking step confirms it from this, and the next night learns what is done already. */
  artefact: z.optional(z.record(z.string(), z.union([z.string(), texts]))),
});

const night = z.looseObject({
  /** The owner's date on which it began, and a number if it was not that date's first. */
  id: z.string().check(z.regex(/^\d{4}-\d\d-\d\d(\.\d+)?$/)),
  cause: z.string(),
  /** The epoch of the keeper or worker that ran the night. */
  epoch: z.number(),
  startedAt: instant,
  endedAt: z.nullable(instant),
  previous: z.nullable(z.string()),
  /** The night covers the time and the commits from `since`, where the last night ended, to `until`. */
  since: moment,
  until: z.nullable(moment),
  /** The owner asked to see the fold before it lands. */
  review: z.boolean(),
  resumed: z.number(),
  stages: z.array(step),
  waking: z.nullable(step),
});

/** The recorded outcome of one `Stage`, or of the waking that follows the stages. */
export type Step = z.infer<typeof step>;
/**
 * The record of one night. Each stage that does something is committed as it ends, so a night that is killed resumes at
 * the next stage.
 */
export type Night = z.infer<typeof night>;

const parseNight = (text: string | undefined) => (text ? night.safeParse(parseJson(text)).data : undefined);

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
