import type { SecretsDeclaration } from '../../kernel/secrets/declaration.ts';

export const SEARCH_SECRETS: SecretsDeclaration = {
  variables: ({ settings }) => [['search.key', [settings['search.key']]]],
};
