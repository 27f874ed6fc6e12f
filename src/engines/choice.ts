import { basename } from 'node:path';
import type { Settings } from '../kernel/settings/table.ts';
import { isLeftOver, modelOf, successorOf } from './models.ts';
import type { EngineKind, EngineSettings } from './settings.ts';
import { VENDORS } from './shared/vendor-cli.ts';

/** One engine as the settings describe it, with its defaults filled in. */
export interface Choice extends EngineSettings {
  /** Its name in `engines`, or else its kind. */
  name: string;
  /** Where its settings are, for a hint: `engine` or `engines.NAME`. */
  setting: string;
  /** What a usage limit or a lost login is recorded against. */
  id: string;
  /** The `engine.model` that it does not use, since that is another engine's. */
  passedOver?: string;
  /** The setting that names its model, if that is a kind of wake's and not its own. */
  modelSetting?: string;
}

/** The path of another vendor's CLI is left over from that engine. */
function commandOf({ kind, command }: EngineSettings): string[] {
  if (kind !== 'claude' && kind !== 'codex') return command;
  const program = basename(command[0] ?? '');
  const isAnothers = program !== kind && Object.hasOwn(VENDORS, program);
  return command.length === 0 || isAnothers ? [kind] : command;
}

/** Whether an engine is sent to a server that may have any maker's models. */
export type Gateways = (engine: EngineSettings) => boolean;

function lookUp(settings: Settings, hasGateway: Gateways, name: string | null | undefined): Omit<Choice, 'id'> {
  const named = name && settings.engines.get(name);
  if (named) return { ...named, name, setting: `engines.${name}` };
  const kind = (name ?? settings['engine.kind']) as EngineKind;
  const bare = { kind, name: kind, env: [], model: null, command: [], provider: null, url: null, key: null };
  if (kind !== settings['engine.kind']) return { ...bare, setting: `engines.${kind}` };
  const main = {
    ...bare,
    setting: 'engine',
    model: settings['engine.model'],
    command: settings['engine.command'],
    provider: settings['engine.provider'],
    url: settings['engine.url'],
    key: settings['engine.key'],
  };
  const isWrapped = (kind === 'claude' || kind === 'codex') && basename(commandOf(main)[0] ?? '') !== kind;
  return isLeftOver(main, isWrapped || hasGateway(main)) ? { ...main, model: null, passedOver: main.model } : main;
}

function settle(given: Omit<Choice, 'id'>): Choice {
  const [model, command] = [modelOf(given), commandOf(given)];
  const agent = given.kind === 'acp' && basename(command[0] ?? '');
  const isScripted = given.kind === 'demo';
  return { ...given, model, command, id: [given.name, agent, !isScripted && model].filter(Boolean).join(' ') };
}

/** The engines for a kind of wake, in the order in which they are tried. */
export function choicesFor(settings: Settings, hasGateway: Gateways, kind: string): [Choice, ...Choice[]] {
  const own = settings.kinds.get(kind);
  const chosen = lookUp(settings, hasGateway, own?.engine);
  const modelSetting = `kinds.${kind}.model`;
  const first = settle(own?.model ? { ...chosen, model: own.model, modelSetting, passedOver: undefined } : chosen);
  const rest = settings['engine.fallback'].map((name) => settle(lookUp(settings, hasGateway, name)));
  return [first, ...new Map(rest.filter(({ id }) => id !== first.id).map((each) => [each.id, each])).values()];
}

/** The command that gives an engine another model: its successor, if one is known. */
export function modelCommand(choice: Choice): string {
  return `\`selfsame config set ${choice.modelSetting ?? `${choice.setting}.model`} ${successorOf(choice) ?? 'MODEL'}\``;
}
