import { name } from '../../kernel/settings/record-types.ts';
import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const table = {
  'chat.replies': setting(
    type.count,
    50,
    "Replies a day in chat. They use the day's dollars, tokens and minutes, and none of its wakes.",
  ),
  'chat.routines': setting(
    type.listOf(name),
    [],
    'The routines that a chat may nudge. It can never nudge the main agent.',
  ),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const CHAT_SETTINGS: SettingsDeclaration = { table };
