import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const ROUTINE_PATHS: PathsDeclaration = {
  places: [
    { path: 'routines', zone: 'owner' },
    { path: 'routines', only: /^routines\/[^/]+\.md$/, isProposable: true },
    { path: 'ledger/routines.json', zone: 'record', isLasting: true },
  ],
};
