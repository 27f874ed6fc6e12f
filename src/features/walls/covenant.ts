// The covenant is a file of promises between the owner and the agent, to which lines may only be added. These
// operations add a line, and check the git history for removals.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Blob, blobIn } from '../../base/git/blob.ts';
import { packageText } from '../../base/system/package.ts';
import { joinLines, linesOf, sectionEnd } from '../../base/text/markdown.ts';
import { KB, plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { operation } from '../../kernel/api/operation.ts';
import { linesLost, type Rule } from '../../kernel/gate/rules.ts';
import { cleanLine } from '../../kernel/home/clean-words.ts';
import type { Home } from '../../kernel/home/home.ts';
import { foldPath } from '../../kernel/home/places.ts';
import { transact } from '../../kernel/home/transaction.ts';

export const COVENANT_FILE = 'covenant.md';

/** A commit or hand edit that removed or changed lines of the covenant. */
export interface Removal {
  /** Null for an edit that is not committed yet. */
  commit: string | null;
  author: string;
  lines: string[];
}

/** Compares each version with every one that it came from, so that neither a merge nor a later repair hides a removal. */
export async function verifyCovenant(home: Home, since?: string): Promise<{ versions: number; removals: Removal[] }> {
  const { repository } = home;
  const steps = await repository.withBlobs(await repository.historyOf(COVENANT_FILE, since));
  const removal = (commit: string | null, author: string, before?: Blob, after?: Blob) => {
    const lines = linesLost({ path: COVENANT_FILE, before, after });
    return lines.length > 0 ? [{ commit, author, lines }] : [];
  };
  const committed = await repository.blobAt('HEAD', COVENANT_FILE);
  return {
    versions: new Set(steps.map(({ commit }) => commit)).size,
    removals: [
      ...removal(null, 'a hand edit', committed, blobIn(home.root, COVENANT_FILE)),
      ...steps.flatMap(({ commit, author, before, after }) => removal(commit, author, before, after)),
    ],
  };
}

export function describeRemoval({ commit, author, lines }: Removal): string {
  const who = commit ? `Commit ${commit.slice(0, 7)}, by ${oneLine(author, 40)},` : 'An uncommitted edit';
  const more = lines.length > 1 ? ' and more' : '';
  return `${who} removed or changed a line of the covenant: "${oneLine(lines[0] ?? '', 160)}"${more}.`;
}

const verify = operation({
  name: 'covenant verify',
  summary:
    'Prove from the whole git history that no line of the covenant was ever removed or changed. Exits 1 if one was.',
  parameters: {},
  async owner({ home }) {
    if (existsSync(join(home.repository.gitDir, 'shallow')))
      throw new Refusal(
        'This clone has only part of the history, which proves nothing.',
        'Run `git fetch --unshallow`.',
      );
    const { versions, removals } = await verifyCovenant(home);
    const sound =
      versions > 0
        ? `The covenant has only grown, through ${plural(versions, 'version')}.`
        : 'There has never been a covenant. `selfsame covenant add` starts one.';
    const text = home.secrets().redact(removals.map(describeRemoval).join('\n')) || sound;
    return { data: { ok: removals.length === 0, versions, removals }, text, failed: removals.length > 0 };
  },
});

const HEADINGS = {
  owner: 'What the owner promises',
  agent: 'What the agent promises',
  witness: 'Witness',
  rollback: 'Rollback',
};

function withLine(covenant: string, heading: string | undefined, line: string): string {
  const lines = linesOf(covenant.trimEnd());
  const start = lines.findIndex(({ level, text }) => level > 0 && heading && text.includes(heading));
  let end = start < 0 ? lines.length : sectionEnd(lines, start);
  while (lines[end - 1]?.text.trim() === '') end--;
  const gap = heading && start < 0 ? `\n## ${heading}\n\n` : lines[end - 1]?.text.startsWith('- ') ? '' : '\n';
  return `${[joinLines(lines.slice(0, end)), gap + line, joinLines(lines.slice(end))].filter(Boolean).join('\n')}\n`;
}

const add = operation({
  name: 'covenant add',
  summary: 'Add a dated line to the covenant, for good. It starts from the template if there is none.',
  help: { heading: 'memory', group: 'What you and the agent promise each other: add, verify.' },
  parameters: {
    text: { help: 'The promise.', position: 'prose' },
    under: {
      help: 'Whose promise it is, or which clause. If left out, it goes at the end.',
      choices: ['owner', 'agent', 'witness', 'rollback'],
      optional: true,
    },
  },
  owner: ({ home }, { text, under }) =>
    transact(home, async (tx) => {
      tx.requireCommitted(COVENANT_FILE);
      const line = `- ${cleanLine(home, 'The promise', text, 4 * KB)} (${home.today()})`;
      const covenant = tx.text(COVENANT_FILE)?.trim() ? tx.text(COVENANT_FILE) : undefined;
      tx.write(
        COVENANT_FILE,
        withLine(covenant ?? packageText('templates/covenant.md'), under && HEADINGS[under], line),
      );
      await tx.commit(`Add to the covenant: ${oneLine(line.slice(2), 50)}`);
      return { data: { line }, text: `Added to ${COVENANT_FILE}:\n${line}` };
    }),
});

export const covenantOperations = [add, verify];

export const covenantOnlyGrows: Rule = (change) => {
  const [lost] = foldPath(change.path).split('/')[0] === COVENANT_FILE ? linesLost(change) : [];
  return lost && `the covenant is append-only, and this removes or changes "${oneLine(lost, 80)}"`;
};
