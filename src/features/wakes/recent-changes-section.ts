import { KB } from '../../base/text/quantity.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import { relative } from '../../base/time/time.ts';
import { fitWithin, type Section } from '../../kernel/api/section.ts';
import type { Home } from '../../kernel/home/home.ts';
import { isWork } from '../../kernel/records/history.ts';

const COMMITS_READ = 30;
const VERBS: Record<string, string> = { A: 'added', D: 'deleted' };

async function recentWork(home: Home): Promise<{ name: string; text: string }[]> {
  const format = '--format=%x01%h%x02%at%x02%an%x02%s';
  const args = [
    'log',
    `-n${COMMITS_READ}`,
    // Skips the reservations, which are half of all commits and change only records.
    '--invert-grep',
    '--grep=^Reserve wake [^ ]*$',
    '--first-parent',
    '--diff-merges=first-parent',
    '--no-renames',
    '--no-color',
    // Git's default length grows with the history. With a fixed one, git still lengthens a hash that would be
    // ambiguous.
    '--abbrev=7',
  ];
  const { text } = await home.repository.git([...args, '--name-status', format]);
  return text.split('\x01').flatMap((entry) => {
    const [header = '', ...lines] = entry.split('\n');
    const [hash = '', seconds, author, subject = ''] = header.split('\x02');
    const changes = lines
      .map((line) => line.split('\t'))
      .filter(([, path]) => path && isWork(home, path) && !path.startsWith('directives/'))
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
    const { texts, names } = fitWithin(await recentWork(home), 4 * KB);
    if (texts.length === 0) return undefined;
    const preface = 'From git, newest first, whatever the letters say. Look here before you hunt for something to fix.';
    return {
      text: `# What really changed lately\n\n${preface}\n\n${texts.join('\n')}`,
      leftOut: { names, why: 'See them with `git show`.' },
    };
  },
};
