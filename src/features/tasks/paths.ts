import type { PathsDeclaration } from '../../kernel/home/places.ts';

export const TASK_PATHS: PathsDeclaration = { places: [{ path: 'tasks', zone: 'record' }] };
