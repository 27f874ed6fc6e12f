import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const WORK_PATHS: PathsDeclaration = {
  places: [
    { path: 'ledger/actions', zone: 'record', ordered: true, isLasting: true },
    {
      path: 'bin/INDEX.md',
      zone: 'record',
      only: /^bin\/index\.md$/i,
      reason: "this is generated from the tools' own comments",
    },
  ],
  workFolders: /^bin$/,
};
