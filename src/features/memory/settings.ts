import { parseSize } from '../../base/text/quantity.ts';
import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const indexSize = type.scalar('a size from 2KB to 100KB', (text) => type.within(parseSize(text), 2048, 102_400));

const table = {
  'limits.kernel': setting(type.size, '16KB', 'The size of MEMORY.md.'),
  'limits.principles': setting(type.size, '32KB', 'The size of principles.md.'),
  'limits.index': setting(indexSize, '8KB', "The size at which an area's index splits into parts."),
  'limits.working': setting(type.size, '8KB', 'The size of working.md.'),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const MEMORY_SETTINGS: SettingsDeclaration = { table };
