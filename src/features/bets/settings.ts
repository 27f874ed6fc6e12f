import { name } from '../../kernel/settings/record-types.ts';
import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const positive = type.scalar('a whole number from 1 to 100', (text) => type.within(type.count.read(text), 1, 100));

const table = {
  'ritual.enabled': setting(type.flag, false, 'Whether it keeps bets, which the runtime has it review.'),
  'ritual.slots': setting(type.listOf(name), ['product', 'content', 'platform'], 'The slots, each for one bet.'),
  'ritual.interval': setting(
    type.gap,
    '1d',
    "The least time from a slot's draw, and from its answer, to its next draw. With 0s, any wake may draw it.",
  ),
  'ritual.arm': setting(positive, 2, 'The count at which a slot is armed.'),
  'ritual.deferrals': setting(type.count, 2, 'How often in a row an armed review may be deferred.'),
  'ritual.lenses': setting(
    positive,
    2,
    'The fresh lenses that reject a candidate. Two reused ones may stand in for one, if it is not the only one.',
  ),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const RITUAL_SETTINGS: SettingsDeclaration = { table };
