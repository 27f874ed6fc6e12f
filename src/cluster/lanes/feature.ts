import type { Feature } from '../../kernel/api/feature.ts';
import { LANE_PATHS } from './paths.ts';

/** The records of who may send notes, and of the notes that were sent and taken in. */
export const lanes: Feature = { name: 'lanes', paths: LANE_PATHS };
