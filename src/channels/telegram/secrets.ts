import type { SecretsDeclaration } from '../../kernel/secrets/declaration.ts';

export const TELEGRAM_TOKEN = 'SELFSAME_TELEGRAM_TOKEN';

export const TELEGRAM_SECRETS: SecretsDeclaration = {
  variables: ({ settings, isBud }) =>
    settings['telegram.owner'] === null || isBud ? [] : [['telegram.owner', [TELEGRAM_TOKEN]]],
  runtimeOnly: [TELEGRAM_TOKEN],
};
