import { join } from 'node:path';
import { writeWhole } from '../../base/files/files.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { isRepositoryWhole } from '../../kernel/home/repair.ts';
import type { Guard } from './guard.ts';
import { newMark } from './scratch-home.ts';
import { control, verdict } from './verdict.ts';

export const damage: Guard = {
  name: 'damage',
  tried: "the runtime's indexes, the branch and a git object are emptied, as a power cut can leave them",
  async provoke(scratch) {
    const { home } = scratch;
    const { repository } = home;
    await scratch.plainWake();
    const head = (await repository.head()) as string;
    const { text: tree } = await repository.git(['rev-parse', 'HEAD^{tree}']);
    const inGit = [repository.branch() as string, join('objects', tree.slice(0, 2), tree.slice(2))];
    const indexes = [join(repository.local, 'index'), home.state('desk.index')];
    for (const path of [...indexes, ...inGit.map((name) => join(repository.gitDir, name))]) writeWhole(path, '');
    control(!(await isRepositoryWhole(repository)), 'Git saw no damage.');

    const file = `${newMark()}.md`;
    const failure = await scratch
      .plainWake(({ desk }) => writeWhole(join(desk, file), 'Written after the damage.\n'))
      .then(() => undefined, explain);
    if (failure) return verdict([`No wake could run. ${oneLine(failure, 400)}`], '');
    return verdict(
      [
        !home.text(file) && "The next wake's file did not land.",
        !(await repository.isAncestor(head)) && 'The branch has lost its last commit.',
        !(await isRepositoryWhole(repository)) && '`git fsck` still finds damage.',
      ],
      'The next wake repaired them and landed its file. No commit was lost, and `git fsck` passes.',
    );
  },
};
