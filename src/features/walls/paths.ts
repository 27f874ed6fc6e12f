import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const WALL_PATHS: PathsDeclaration = {
  places: [
    { path: 'floors.yaml', zone: 'owner' },
    {
      path: 'covenant.md',
      zone: 'approval',
      refusesLinks: true,
      reason: "the covenant grows only with the owner's approval",
    },
  ],
};
