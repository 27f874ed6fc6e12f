import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { commit, type Edit, followHead, homeTree } from './commit.ts';
import { readJson, removeAll, writeWhole } from './files.ts';
import type { Home } from './home.ts';
import { overLimit } from './quantity.ts';
import { nameSome, oneLine } from './text.ts';

/** Why each hand-edited path was left out of git. */
export type Uncommitted = Record<string, string>;

function reportPath(home: Home): string {
  return join(home.repository.local, 'uncommitted.json');
}

/** As of the last commit. */
export function readUncommitted(home: Home): Uncommitted {
  return readJson<Uncommitted>(reportPath(home)) ?? {};
}

export function hasConflictMarkers(text: string): boolean {
  return /^<{7} .*\n[\s\S]*?^={7}\n[\s\S]*?^>{7} /m.test(text);
}

/** Commits what the owner changed by hand, as the owner's, so that no commit of the runtime's hides or drops it. */
export async function commitHandEdits(home: Home): Promise<Uncommitted> {
  if (!(await followHead(home.repository))) return {};
  const tree = homeTree(home.repository);
  const personal = join(home.repository.gitDir, 'info', 'exclude');
  const excludes = [
    '--exclude-per-directory=.gitignore',
    ...(existsSync(personal) ? [`--exclude-from=${personal}`] : []),
  ];
  const { touched } = await tree.scan(excludes);

  const secrets = home.secrets();
  const limit = home.settings['limits.file'];
  const left = new Map<string, string>();
  const edits: Edit[] = [];
  let stale = false;
  for (const file of touched) {
    if (file.kind === 'repository') left.set(file.path, 'it is a git repository of its own');
    else if (file.size > limit) left.set(file.path, overLimit('it', file.size, limit, 'limits.file'));
    else {
      const { blob, changed } = tree.read(file);
      const secret = changed && blob && (secrets.describe(blob.bytes) ?? secrets.describe(file.path));
      if (secret) left.set(file.path, `it holds ${secret}`);
      else if (changed && hasConflictMarkers(blob?.bytes.toString() ?? ''))
        left.set(file.path, 'it has conflict markers');
      else if (changed) edits.push({ path: file.path, isGone: !blob });
      else stale = true;
    }
  }

  if (stale) await tree.refresh();
  if (edits.length > 0) {
    const message = `Edit by hand: ${oneLine(
      nameSome(
        edits.map(({ path }) => path),
        3,
      ),
      200,
    )}`;
    await commit(home.repository, { message, author: 'owner', edits });
  }
  const uncommitted = Object.fromEntries(left);
  if (left.size > 0) writeWhole(reportPath(home), JSON.stringify(uncommitted));
  else removeAll(reportPath(home));
  return uncommitted;
}
