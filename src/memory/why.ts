import { blobText } from '../home/blob.ts';
import type { Home } from '../home/home.ts';
import { type Difference, parseDifferences } from '../home/repository.ts';
import { oneLine } from '../home/text.ts';
import { iso } from '../home/time.ts';
import { keyOf } from '../search/links.ts';
import { tierOf } from '../search/tiers.ts';
import { operation } from '../wake/operation.ts';
import { describeOrigin, type Origin, originsOf } from './origins.ts';
import { findNote, notesNamed, unknownNote, View } from './view.ts';

/** How many changes are shown with their lines. The first version always is. */
const DETAILED = 10;
const MOST_RENAMES = 50;

interface Step extends Difference {
  commit: string;
  at: string;
  author: string;
  wake: string | null;
  subject: string;
  was?: string | undefined;
}

/** Newest first. */
async function stepsOf({ repository }: Home, path: string, from: string): Promise<Step[]> {
  const format = '--format=%x01%H%x02%at%x02%an%x02%(trailers:key=Wake,valueonly,separator=%x2C)%x02%s%x03';
  const { stdout } = await repository.git([
    'log',
    '--raw',
    '-z',
    '--no-abbrev',
    '--no-renames',
    format,
    from,
    '--',
    path,
  ]);
  return stdout
    .toString()
    .split('\x01')
    .flatMap((entry) => {
      const [header = '', raw = ''] = entry.split('\x03');
      const [commit = '', seconds, author = '', wake, subject = ''] = header.split('\x02');
      const [difference] = parseDifferences(Buffer.from(raw.replace(/^[\0\n]+/, '')));
      return difference
        ? { ...difference, commit, at: iso(Number(seconds) * 1000), author, wake: wake || null, subject }
        : [];
    });
}

async function textsOf({ repository }: Home, entries: (string | null)[]): Promise<string[]> {
  return (await repository.blobs(entries)).map(blobText);
}

/** Where a note that appears in this step came from, by the runtime's record or else by git's guess. */
async function formerPath(home: Home, { commit, path, after }: Step): Promise<string | undefined> {
  const gone = (await home.repository.differences(commit)).filter((each) => !each.after).map((each) => each.path);
  if (gone.length === 0) return undefined;
  const was = originsOf(home, await textsOf(home, [after]))[0]?.was;
  if (was && gone.includes(was)) return was;
  const { stdout } = await home.repository.git([
    'diff-tree',
    '-r',
    '-z',
    '-M',
    '--diff-filter=R',
    '--name-status',
    commit,
  ]);
  const fields = stdout.toString().split('\0');
  return fields.find((_, index) => /^R\d+$/.test(fields[index - 1] ?? '') && fields[index + 1] === path);
}

/** Oldest first, through renames. `git log --follow` would also follow a copy, into the past of a note that is only alike. */
async function historyOf(home: Home, path: string): Promise<Step[]> {
  const steps = await stepsOf(home, path, 'HEAD');
  for (let renames = 0; renames < MOST_RENAMES; renames++) {
    const first = steps.at(-1);
    const was = first && (await formerPath(home, first));
    const earlier = was ? await stepsOf(home, was, `${first.commit}^`) : [];
    if (!first || !earlier[0]) break;
    Object.assign(first, { was, before: earlier[0].after });
    steps.push(...earlier);
  }
  return steps.reverse();
}

async function forgottenPath({ repository }: Home, name: string): Promise<string | undefined> {
  const { stdout } = await repository.git([
    'log',
    '-z',
    '--format=',
    '--name-only',
    '--no-renames',
    '--diff-filter=D',
    '--',
    'memory',
  ]);
  return stdout
    .toString()
    .split('\0')
    .find((path) => tierOf(path) === 'cool' && keyOf(path) === keyOf(name));
}

/** A mended link or a rename keeps the note's origin, which then says nothing about that step. */
function isOwnOrigin(origin: Origin | undefined, { wake }: Step): origin is Origin {
  return Boolean(origin && !origin.mendedBy && (wake ? origin.by === wake : !/^\d/.test(origin.by)));
}

export const why = operation({
  name: 'why',
  summary:
    'Show when a note appeared, from which wake and source, and how it has changed. It knows forgotten ones too.',
  parameters: { note: { help: "A note's name or path.", position: 'word' } },
  isShared: true,
  async read(reader, input) {
    const { home } = reader;
    // Git's walk takes longest in an old home, so it starts at once if the note is named by its path.
    const early = tierOf(input.note) === 'cool' ? historyOf(home, input.note) : undefined;
    early?.catch(() => {});
    const view = await View.of(reader);
    const { found } = await view.look((database) =>
      notesNamed(database, input.note).length > 0
        ? findNote(home, database, input.note).path
        : unknownNote(home, database, input.note),
    );
    const path = typeof found === 'string' ? found : await forgottenPath(home, input.note);
    if (!path) throw found;
    const steps = await (path === input.note && early ? early : historyOf(home, path));
    const texts = await textsOf(
      home,
      steps.flatMap(({ before, after }) => [before, after]),
    );
    const [befores = [], afters = []] = [0, 1].map((side) => texts.filter((_, index) => index % 2 === side));
    const diffing = Promise.all(
      steps.map(({ after }, index) =>
        after && (index === 0 || index >= steps.length - DETAILED)
          ? home.repository.diff(Buffer.from(befores[index] ?? ''), Buffer.from(afters[index] ?? ''))
          : null,
      ),
    );
    const origins = originsOf(home, afters);
    const diffs = await diffing;
    const history = [];
    for (const [index, step] of steps.entries()) {
      const { commit, at, author, wake, was, before, after, subject } = step;
      const known = origins[index];
      const origin = isOwnOrigin(known, step) ? known : undefined;
      const diff = diffs[index] ?? null;
      const change = was
        ? `renamed from ${was}`
        : !before
          ? 'appeared'
          : after
            ? 'changed'
            : subject.startsWith('Rename')
              ? 'renamed'
              : 'forgotten';
      const by = origin
        ? describeOrigin(origin)
        : wake
          ? `by wake ${wake}`
          : `by ${author === 'agent' ? 'an outside client' : 'the owner'} (${oneLine(subject, 60)})`;
      history.push({
        at,
        commit,
        path: step.path,
        change,
        wake,
        source: origin?.source ?? null,
        from: origin?.from ?? null,
        by,
        diff,
      });
    }
    const parts = history.map(({ at, change, by, commit, diff }) => {
      const lines = (diff ?? '').split('\n').filter((line) => /^[-+]./.test(line) && !/^.(---$|updated:)/.test(line));
      return [
        `${home.when(at)}: ${change} ${by} [${commit.slice(0, 7)}]`,
        ...lines.slice(0, 40).map((line) => `    ${oneLine(line, 400)}`),
      ].join('\n');
    });
    const isUnlanded = typeof found === 'string' && view.text(path) !== afters.at(-1);
    const text = [path, ...parts, ...(isUnlanded ? ['It has changes that are not committed yet.'] : [])].join('\n\n');
    return { data: { path, forgotten: typeof found !== 'string', history }, text };
  },
});
