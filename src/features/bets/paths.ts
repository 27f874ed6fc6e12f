import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const BET_PATHS: PathsDeclaration = { places: [{ path: 'bets', zone: 'record' }] };
