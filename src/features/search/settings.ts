import { parseFlag } from '../../base/text/document.ts';
import { type SettingsDeclaration, setting, type ValuesOf } from '../../kernel/settings/table.ts';
import * as type from '../../kernel/settings/types.ts';

const semantic = type.scalar('off, local, or an http(s) URL', (text) => {
  if (/^https?:\/\//.test(text)) return URL.canParse(text) ? text : undefined;
  return text.toLowerCase() === 'local' ? 'local' : parseFlag(text) === false ? 'off' : undefined;
});

const table = {
  'search.semantic': setting(
    semantic,
    'off',
    'Also search by meaning: local (see `models install`), or the URL of an OpenAI-compatible server.',
  ),
  'search.model': setting(
    type.optional(type.word),
    null,
    'The embedding model. If empty, Xenova/all-MiniLM-L6-v2 for local, and nomic-embed-text for a URL.',
  ),
  'search.key': setting(
    type.optional(type.variable),
    null,
    "The secret that holds that server's API key, if it needs one.",
  ),
  'search.rerank': setting(
    type.flag,
    true,
    'With search.semantic, reorder the best hits by the local reranker, if that is installed.',
  ),
};

declare module '../../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const SEARCH_SETTINGS: SettingsDeclaration = { table };
