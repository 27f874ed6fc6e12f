import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const table = {
  'tasks.lease': setting(type.duration, '2h', 'How long a claim of a task lasts.'),
  'tasks.keep': setting(type.duration, '14d', 'How long a closed task stays whole, before it is compacted to a line.'),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const TASK_SETTINGS: SettingsDeclaration = { table };
