import { basename } from 'node:path';
import type { EngineKind, EngineSettings, Provider } from '../home/engine-settings.ts';
import { SETTINGS, type Settings } from '../home/setting-table.ts';

/** One engine as the settings describe it, with its defaults filled in. */
export interface Choice extends EngineSettings {
  /** Its name in `engines`, or else its kind. */
  name: string;
  /** Where its settings are, for a hint: `engine` or `engines.NAME`. */
  setting: string;
  /** What a usage limit or a lost login is recorded against. */
  id: string;
}

const STOCK_MODEL = String(SETTINGS['engine.model'].default);
const OPENAI_MODEL = 'gpt-6-sol';
const ANTHROPIC = /^(claude|sonnet|opus|haiku)\b/i;
const OPENAI = /^(gpt-\d|o\d|codex)/i;

export function providerOf({ provider, url, model }: Pick<EngineSettings, 'provider' | 'url' | 'model'>): Provider {
  return provider ?? (url ? 'compatible' : !model || ANTHROPIC.test(model) ? 'anthropic' : 'openai');
}

/** A model that is left over from another engine is passed over, so that changing the kind is enough. */
export function modelOf(engine: Pick<EngineSettings, 'kind' | 'model' | 'provider' | 'url'>): string | null {
  const { kind, model } = engine;
  const vendor = kind === 'api' ? providerOf(engine) : kind;
  if (vendor === 'claude' || vendor === 'anthropic') return model && !OPENAI.test(model) ? model : STOCK_MODEL;
  if (vendor === 'codex' || vendor === 'openai') return model && !ANTHROPIC.test(model) ? model : OPENAI_MODEL;
  if (vendor === 'acp') return model === STOCK_MODEL || model === OPENAI_MODEL ? null : model;
  return vendor === 'compatible' ? model : vendor === 'demo' ? 'scripted, no model' : null;
}

/** Likewise the path of another vendor's CLI. */
function commandOf({ kind, command }: EngineSettings): string[] {
  if (kind !== 'claude' && kind !== 'codex') return command;
  const program = basename(command[0] ?? '');
  const isLeftOver = program !== kind && ['claude', 'codex', 'gemini', 'opencode'].includes(program);
  return command.length === 0 || isLeftOver ? [kind] : command;
}

function lookUp(settings: Settings, name: string | null | undefined): Omit<Choice, 'id'> {
  const named = name && settings.engines.get(name);
  if (named) return { ...named, name, setting: `engines.${name}` };
  const kind = (name ?? settings['engine.kind']) as EngineKind;
  const bare = { kind, name: kind, env: [], model: null, command: [], provider: null, url: null, key: null };
  if (kind !== settings['engine.kind']) return { ...bare, setting: `engines.${kind}` };
  return {
    ...bare,
    setting: 'engine',
    model: settings['engine.model'],
    command: settings['engine.command'],
    provider: settings['engine.provider'],
    url: settings['engine.url'],
    key: settings['engine.key'],
  };
}

function settle(given: Omit<Choice, 'id'>): Choice {
  const [model, command] = [modelOf(given), commandOf(given)];
  const agent = given.kind === 'acp' && basename(command[0] ?? '');
  const isScripted = given.kind === 'demo';
  return { ...given, model, command, id: [given.name, agent, !isScripted && model].filter(Boolean).join(' ') };
}

/** The engines for a kind of wake, in the order in which they are tried. */
export function choicesFor(settings: Settings, kind: string): [Choice, ...Choice[]] {
  const own = settings.kinds.get(kind);
  const chosen = lookUp(settings, own?.engine);
  const first = settle({ ...chosen, model: own?.model ?? chosen.model });
  const rest = settings['engine.fallback'].map((name) => settle(lookUp(settings, name)));
  return [first, ...new Map(rest.filter(({ id }) => id !== first.id).map((each) => [each.id, each])).values()];
}
