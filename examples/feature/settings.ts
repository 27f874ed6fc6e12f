import { type SettingsDeclaration, setting, type ValuesOf } from '../../src/kernel/settings/table.ts';
import { listOf, word } from '../../src/kernel/settings/types.ts';

const table = {
  'style.avoid': setting(listOf(word), [], 'Phrases that the agent must not write in creations/, in any case.'),
};

// This gives `home.settings['style.avoid']` its type.
declare module '../../src/kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const STYLE_SETTINGS: SettingsDeclaration = { table };
