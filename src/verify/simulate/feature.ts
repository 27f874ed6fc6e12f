import type { Feature } from '../../kernel/api/feature.ts';
import { simulate } from './operation.ts';

/** Runs a scripted agent through many days on a simulated clock. */
export const simulation: Feature = { name: 'simulate', operations: [simulate] };
