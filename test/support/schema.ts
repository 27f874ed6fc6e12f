import { systemRuntime } from '../../src/features.ts';
import { schemaOf } from '../../src/kernel/settings/schema.ts';

/** The settings of selfsame with all of its features. */
export const schema = schemaOf(systemRuntime);
