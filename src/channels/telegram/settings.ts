import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const userId = type.scalar("a user's numeric id, and not their name", (text) =>
  /^[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined,
);

const table = {
  'telegram.owner': setting(
    type.optional(userId),
    null,
    'The one Telegram user whom the bot hears. `telegram setup` sets it.',
  ),
  'telegram.apiRoot': setting(type.server, 'https://api.telegram.org', 'The Bot API server.'),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const TELEGRAM_SETTINGS: SettingsDeclaration = { table };
