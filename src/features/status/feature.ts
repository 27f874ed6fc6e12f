import type { Feature } from '../../kernel/api/feature.ts';
import { spending } from './spending.ts';
import { status } from './status.ts';

/** Tells the owner how the agent is, and what it has spent. */
export const statusFeature: Feature = { name: 'status', operations: [status, spending] };
