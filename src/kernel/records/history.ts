import type { Difference } from '../../base/git/repository.ts';
import { HOUR, KB, SECOND } from '../../base/text/quantity.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import { relative } from '../../base/time/time.ts';
import { fitting, type Section } from '../api/section.ts';
import { zoneOf } from '../gate/zones.ts';
import type { Home } from '../home/home.ts';

/** The trailer that marks the commit in which a wake landed. */
export function wakeTrailer(id: string): string {
  return `Wake: ${id}`;
}

/** Knowing when it ended, git passes over the later commits without reading them. */
export async function landingCommit(home: Home, id: string, endedAt?: string): Promise<string | undefined> {
  const find = async (...limits: string[]) =>
    (await home.repository.commits('-n', '1', ...limits, `--grep=^${wakeTrailer(id)}$`, 'HEAD', '--'))[0];
  return (endedAt && (await find(`--min-age=${Math.floor((Date.parse(endedAt) + HOUR) / SECOND)}`))) || find();
}

/** Real work, as against the record of it and the working state that every wake rewrites. */
export function isWork(path: string): boolean {
  return zoneOf(path) !== 'record' && path !== 'working.md';
}

export function verbOf({ before, after }: Difference): 'added' | 'changed' | 'deleted' {
  return !before ? 'added' : after ? 'changed' : 'deleted';
}

const COMMITS_READ = 30;
const VERBS: Record<string, string> = { A: 'added', D: 'deleted' };

async function recentWork(home: Home): Promise<{ name: string; text: string }[]> {
  const format = '--format=%x01%h%x02%at%x02%an%x02%s';
  const args = [
    'log',
    `-n${COMMITS_READ}`,
    // Half of all commits, which change only records.
    '--invert-grep',
    '--grep=^Reserve wake [^ ]*$',
    '--first-parent',
    '--diff-merges=first-parent',
    '--no-renames',
    '--no-color',
    // Git's own choice grows with the history. It still adds what a name needs to be unique.
    '--abbrev=7',
  ];
  const { text } = await home.repository.git([...args, '--name-status', format]);
  return text.split('\x01').flatMap((entry) => {
    const [header = '', ...lines] = entry.split('\n');
    const [hash = '', seconds, author, subject = ''] = header.split('\x02');
    const changes = lines
      .map((line) => line.split('\t'))
      .filter(([, path]) => path && isWork(path) && !path.startsWith('directives/'))
      .map(([status = '', path = '']) => `${VERBS[status] ?? 'changed'} ${oneLine(path, 120)}`);
    if (changes.length === 0 || author === 'selfsame') return [];
    const by = author === 'agent' ? '' : ', by the owner';
    const age = relative(Number(seconds) * 1000, home.now());
    return {
      name: `commit ${hash}`,
      text: `- ${age}${by} (${hash}) ${oneLine(subject, 120)}\n  ${nameSome(changes, 12)}`,
    };
  });
}

export const recentChangesSection: Section = {
  name: 'recent changes',
  order: 50,
  required: false,
  async build({ home }) {
    const { texts, names } = fitting(await recentWork(home), 4 * KB);
    if (texts.length === 0) return undefined;
    const preface = 'From git, newest first, whatever the letters say. Look here before you hunt for something to fix.';
    return {
      text: `# What really changed lately\n\n${preface}\n\n${texts.join('\n')}`,
      leftOut: { names, why: 'See them with `git show`.' },
    };
  },
};
