import type { SecretsDeclaration, VariableUse } from '../kernel/secrets/declaration.ts';
import { REFERENCE } from './settings.ts';

export const ENGINE_SECRETS: SecretsDeclaration = {
  variables(home) {
    const { settings } = home;
    const isNeeded = ([, variable = '', fallback]: string[]) => fallback === undefined || home.variable(variable);
    return [
      ['engine.env', settings['engine.env']],
      ['engine.key', settings['engine.kind'] === 'api' ? [settings['engine.key']] : []],
      ...[...settings.engines].map(([name, { env, key }]): VariableUse => [`engines.${name}`, [...env, key]]),
      ...[...settings['tools.mcp']].map(([name, server]): VariableUse => {
        const references = [...JSON.stringify(server).matchAll(REFERENCE)];
        return [`tools.mcp.${name}`, references.filter(isNeeded).map(([, variable]) => variable)];
      }),
    ];
  },
  passed: ({ settings }) => settings['engine.env'],
};
