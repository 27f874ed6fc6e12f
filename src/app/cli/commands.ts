import { FEATURES } from '../../features.ts';
import type { Feature } from '../../kernel/api/feature.ts';
import { completion } from './completion.ts';

/** The features, and the one command that is about the command line itself. */
export const COMMAND_LINE: Feature[] = [...FEATURES, { operations: [completion] }];
