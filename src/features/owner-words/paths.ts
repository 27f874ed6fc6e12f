import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const OWNER_WORDS_PATHS: PathsDeclaration = {
  places: [
    { path: 'ledger/directives.json', zone: 'record', isLasting: true },
    { path: 'ledger/clashes.jsonl', zone: 'record' },
    { path: 'ledger/suggestions', zone: 'record', ordered: true },
    { path: 'ledger/suggestion-ids.txt', zone: 'record' },
    { path: 'ledger/declined.jsonl', zone: 'record' },
  ],
};
