import { remote } from '../../kernel/settings/remote-types.ts';
import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const table = {
  'sync.remote': setting(
    type.optional(remote),
    null,
    "Where each night, or each day of a life, pushes the home: a git URL, a path, or a remote's name.",
  ),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const SYNC_SETTINGS: SettingsDeclaration = { table };
