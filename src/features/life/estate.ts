// Works out which files a subject leaves behind. Git's history says who wrote each, so the owner's files stay where
// they are.

import { type Blob, blobText, fingerprint } from '../../base/git/blob.ts';
import type { FileChange } from '../../base/git/repository.ts';
import type { Home } from '../../kernel/home/home.ts';
import { foldPath } from '../../kernel/home/places.ts';
import { readSchedule } from '../../kernel/records/schedule.ts';
import { listMail, mailKey } from '../mail/mail.ts';
import type { Life } from './record.ts';

/** These folders are archived whole, whoever wrote their files. */
const PERSONAL = /^(psyche|letters|inbox\/done|outbox\/done|held|proposals)\//;

/** What a life's subject wrote, which its death moves into the generation's folder. */
export interface Estate {
  /** The subject's changes, oldest first. */
  steps: FileChange[];
  /** The files to archive, as they are committed now. */
  files: { path: string; entry: string; size: number }[];
  /** The owner's versions of files that the subject changed or deleted. */
  restored: Map<string, Blob>;
}

const isSubjects = ({ author, subject }: FileChange) =>
  author === 'agent' || /^(Apply held change|Accept proposal) /.test(subject);

const linesOf = (blob: Blob | undefined) =>
  blobText(blob)
    .split('\n')
    .filter((line) => line.trim());

/**
 * A file as it would be with only the owner's changes. A change of the owner's that cannot be separated from the
 * subject's is left out too.
 */
async function withoutSubject({ repository }: Home, steps: FileChange[]): Promise<Blob | undefined> {
  const owners = steps.filter((step) => !isSubjects(step));
  if (!steps[0]?.before && owners.length === 0) return undefined;
  let [kept] = await repository.blobs([steps[0]?.before ?? null]);
  for (const { before, after } of await repository.withBlobs(owners)) {
    const known = new Set(linesOf(kept));
    const subjects = new Set(linesOf(before).filter((line) => !known.has(line)));
    const isOwnersAlone = !linesOf(after).some((line) => subjects.has(line));
    const bytes = kept && before && after && (await repository.merge(kept.bytes, before.bytes, after.bytes));
    if (bytes && after) kept = { mode: after.mode, bytes };
    else if (isOwnersAlone) kept = after;
  }
  return kept;
}

export async function estateOf(home: Home, life: Life): Promise<Estate> {
  const { repository } = home;
  const history = (await repository.changesSince(life.since ?? undefined))
    .filter(({ path }) => ['wake', 'journal', 'self'].includes(home.paths.zoneOf(path)))
    .reverse();
  const written = new Set<string>();
  const restored = new Map<string, Blob>();
  for (const [path, steps] of Map.groupBy(history, (step) => step.path)) {
    const first = steps.findIndex(isSubjects);
    if (first < 0 || PERSONAL.test(foldPath(path))) continue;
    const owners = await withoutSubject(home, steps.slice(first));
    if (fingerprint(owners) === steps.at(-1)?.after) continue;
    written.add(path);
    if (owners) restored.set(path, owners);
  }

  // A message that came after the last day began stays in the inbox, for the next generation.
  const seen = readSchedule(home)?.seen ?? [];
  const mail = listMail(home, 'inbox').flatMap(({ id }) =>
    seen.includes(mailKey(id)) ? [`inbox/${id}`, `inbox/${id}.md`] : [],
  );
  const files = (await repository.files('HEAD')).filter(
    ({ path }) => written.has(path) || PERSONAL.test(foldPath(path)) || mail.includes(path),
  );
  return { steps: history.filter(isSubjects), files, restored };
}
