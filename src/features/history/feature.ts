import type { Feature } from '../../kernel/api/feature.ts';
import { recordOperations } from './operations.ts';

/** Shows past wakes, and undoes one. */
export const history: Feature = { name: 'history', operations: [...recordOperations] };
