import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const LIFE_PATHS: PathsDeclaration = {
  places: [
    { path: 'ledger/life.json', zone: 'record' },
    { path: 'generations', zone: 'record' },
    { path: 'psyche/age.md', zone: 'record', only: /^psyche\/age\.md$/ },
  ],
  workFolders: /^psyche$/,
};
