import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const WATCH_PATHS: PathsDeclaration = {
  places: [
    { path: 'bets/watchlist', zone: 'record' },
    { path: 'bets/watched.md', zone: 'record' },
  ],
};
