import type { Choice } from './declaration.ts';

/** 4.6 for a name such as `line-4-6`, and 4 for `line-4-20250514`. */
export function versionOf(model: string): number {
  const [, major, minor = 0] = /(\d+)(?:[.-](\d)(?!\d))?/.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

/** The command that gives an engine another model: its successor, if one is known. */
export function modelCommand({ modelSetting, setting, successor }: Choice): string {
  return `\`selfsame config set ${modelSetting ?? `${setting}.model`} ${successor ?? 'MODEL'}\``;
}
