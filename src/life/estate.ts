// What a subject leaves behind. Git's history says which files those are, so the owner's stay where they are.
import { foldPath, zoneOf } from '../gate/zones.ts';
import type { Home } from '../home/home.ts';
import type { Entry, Step } from '../home/repository.ts';
import { listMail, mailKey } from '../owner/mail.ts';
import { readSchedule } from '../wake/schedule.ts';
import type { Life } from './record.ts';

/** These go whole, whoever wrote them. */
const PERSONAL = /^(psyche|letters|inbox\/done|outbox\/done|held|proposals)\//;

export interface Estate {
  /** The subject's changes, oldest first. */
  steps: Step[];
  /** What moves, as it is committed now. */
  files: { path: string; entry: string; size: number }[];
  /** What was there before the subject changed or deleted it. */
  restored: Map<string, Entry>;
}

const isSubjects = ({ author, subject }: Step) => author === 'agent' || subject.startsWith('Apply held change');

export async function estateOf(home: Home, life: Life): Promise<Estate> {
  const { repository } = home;
  const history = (await repository.changesSince(life.since ?? undefined))
    .filter(({ path }) => ['wake', 'journal'].includes(zoneOf(path)))
    .reverse();
  const steps = history.filter(isSubjects);
  const written = Map.groupBy(steps, ({ path }) => path);
  const latest = new Map(history.map((step) => [step.path, step]));

  const restored = new Map<string, Entry>();
  for (const [path, [first]] of written) {
    const last = latest.get(path) as Step;
    const isDeletedByOwner = !last.after && !isSubjects(last);
    if (first?.before && !isDeletedByOwner && !PERSONAL.test(foldPath(path))) restored.set(path, first.before);
  }

  // A message that it was never shown is for whoever comes next.
  const seen = readSchedule(home)?.seen ?? [];
  const read = listMail(home, 'inbox').flatMap(({ id }) =>
    seen.includes(mailKey(id)) ? [`inbox/${id}`, `inbox/${id}.md`] : [],
  );
  const files = (await repository.files('HEAD')).filter(
    ({ path }) => written.has(path) || PERSONAL.test(foldPath(path)) || read.includes(path),
  );
  return { steps, files, restored };
}
