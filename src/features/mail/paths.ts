import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const MAIL_PATHS: PathsDeclaration = {
  places: [
    { path: 'inbox', zone: 'record', ordered: /^inbox(\/routines\/[^/]+)?\/[^/]+$/, isBudsOwn: true },
    { path: 'outbox', zone: 'record', ordered: true, isBudsOwn: true },
    { path: 'banked', ordered: true, isBudsOwn: true },
    { path: 'banked', zone: 'record', only: /^banked\/[\d-]{10}\.md$/ },
    { path: 'ledger/unaccounted.jsonl', zone: 'record' },
  ],
};
