import type { SecretsDeclaration } from '../../kernel/secrets/declaration.ts';

export const ACTION_SECRETS: SecretsDeclaration = {
  variables: ({ settings }) => [...settings.actions].map(([name, { secrets }]) => [`actions.${name}`, secrets]),
};
