import type { Feature } from '../../kernel/api/feature.ts';
import { wakingOperations } from './waking.ts';

/** The commands that start wakes, keep the agent running, and pause it. */
export const daemon: Feature = { name: 'daemon', operations: [...wakingOperations] };
