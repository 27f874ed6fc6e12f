import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const address = type.scalar('an http(s) URL, or env:NAME to take it from a secret or the environment', (text) =>
  /^env:\w+$/.test(text) || (/^https?:\/\//.test(text) && URL.canParse(text)) ? text : undefined,
);

const table = {
  'alerts.webhook': setting(
    type.optional(address),
    null,
    'A URL that gets each alert as JSON, or env:NAME to hold it.',
  ),
  'alerts.command': setting(type.command, [], 'Program and arguments that get each alert on stdin.'),
  'alerts.deadman': setting(type.optional(address), null, 'A URL that is pinged while all is well, or env:NAME.'),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const ALERT_SETTINGS: SettingsDeclaration = { table };
