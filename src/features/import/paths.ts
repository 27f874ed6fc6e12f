import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const IMPORT_PATHS: PathsDeclaration = { places: [{ path: 'ledger/imports', zone: 'record' }] };
