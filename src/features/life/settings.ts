import { name } from '../../kernel/settings/record-types.ts';
import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const lifespan = type.scalar('a number of days from 1 to 1000', (text) => type.within(type.count.read(text), 1, 1000));

const table = {
  'life.enabled': setting(
    type.flag,
    false,
    'Whether it lives days, in place of work wakes. See `init --template life`.',
  ),
  'life.min': setting(lifespan, 15, 'The fewest days that a life may have. A change applies from the next birth.'),
  'life.max': setting(lifespan, 45, 'The most days.'),
  'life.psyche': setting(
    type.listOf(name),
    ['identity', 'memories', 'reflections', 'development-log', 'age', 'dreams', 'experiences'],
    'The files in psyche/, without .md. The runtime writes age, and adds to dreams.',
  ),
  'life.briefing': setting(
    type.batchSize,
    '96KB',
    "The size of the psyche in a day's briefing. What does not fit is named.",
  ),
  'life.dreams': setting(type.count, 5, 'It dreams before each day whose number is a multiple of this. With 0, never.'),
  'life.pace': setting(type.gap, '1d', "The daemon's gap between two days. `life run` leaves none."),
  'life.generations': setting(type.count, 1, 'The last generation that the daemon begins.'),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const LIFE_SETTINGS: SettingsDeclaration = {
  table,
  check(values) {
    if (values['life.min'] > values['life.max'])
      return ['life.min', `\`life.min\` (${values['life.min']}) is more than \`life.max\` (${values['life.max']}).`];
    return values['life.psyche'].length === 0 ? ['life.psyche', '`life.psyche` names no file.'] : undefined;
  },
};
