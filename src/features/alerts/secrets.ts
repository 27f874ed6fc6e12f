import type { SecretsDeclaration } from '../../kernel/secrets/declaration.ts';

export const ALERT_SECRETS: SecretsDeclaration = {
  variables: ({ settings }) =>
    (['alerts.webhook', 'alerts.deadman'] as const).map((key) => [key, [/^env:(.+)/.exec(settings[key] ?? '')?.[1]]]),
};
