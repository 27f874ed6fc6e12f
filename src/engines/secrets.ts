import type { SecretsDeclaration, VariableUse } from '../kernel/secrets/declaration.ts';
import { type Declarations, declarationOf } from './declared.ts';
import { REFERENCE } from './shared/mcp-setting.ts';

/** The secrets and variables that the engines' and the tools' settings name. */
export const engineSecrets = (engines: Declarations): SecretsDeclaration => ({
  variables(home) {
    const { settings } = home;
    const { runtimeKey } = declarationOf(engines, settings['engine.kind']);
    const isNeeded = ([, variable = '', fallback]: string[]) => fallback === undefined || home.variable(variable);
    return [
      ['engine.env', settings['engine.env']],
      ['engine.key', runtimeKey ? [settings['engine.key']] : []],
      ...[...settings.engines].map(([name, { env, key }]): VariableUse => [`engines.${name}`, [...env, key]]),
      ...[...settings['tools.mcp']].map(([name, server]): VariableUse => {
        const references = [...JSON.stringify(server).matchAll(REFERENCE)];
        return [`tools.mcp.${name}`, references.filter(isNeeded).map(([, variable]) => variable)];
      }),
    ];
  },
  passed: ({ settings }) => settings['engine.env'],
});
