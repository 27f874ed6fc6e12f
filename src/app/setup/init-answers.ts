import { defaultSettings } from '../../engines/choice.ts';
import { ENGINES } from '../../engines/list.ts';
import { modelOf } from '../../engines/models.ts';
import type { EngineDeclaration, EngineSettings, FoundClis, InstalledTool } from '../../engines/shared/declaration.ts';
import type { SettingValues } from '../../kernel/settings/edit.ts';
import type { CopyPlaces } from './init-copy.ts';

/** What the owner has chosen for a new home, on the command line or in answer to `init`'s questions. */
export interface Answers {
  mission: string | undefined;
  engine: EngineDeclaration;
  model: string | undefined;
  /** For an engine that takes a server's URL. */
  url: string | undefined;
  billing: 'subscription' | 'api' | 'token';
  /** A key or token that was typed, or null if this shell's is not to be stored. */
  key: string | null | undefined;
  tools: InstalledTool[];
  timezone: string;
  dayUsd: number;
  copies: CopyPlaces;
}

/** The default of `engine.model`. */
export const DEFAULT_MODEL = ENGINES[0].models.usual;

export function engineSettingsOf({ engine, model, url }: Pick<Answers, 'engine' | 'model' | 'url'>): EngineSettings {
  return { ...defaultSettings(engine.kind), model: model ?? null, url: url ?? null };
}

/** The name of the key or token that is billed, if one is. */
export function keyName(answers: Answers): string | undefined {
  const { runtimeKey, offer } = answers.engine;
  if (runtimeKey) return runtimeKey.name(engineSettingsOf(answers));
  if (answers.billing === 'token') return offer.billing?.token?.name;
  return answers.billing === 'api' ? offer.billing?.key : undefined;
}

export function settingsFrom(answers: Answers, found: FoundClis): SettingValues {
  const { engine, model, url } = answers;
  const key = keyName(answers);
  const command = engine.offer.command?.(found);
  const chosenModel = engine.noModel ? undefined : modelOf(engine, engineSettingsOf(answers));
  return {
    timezone: answers.timezone,
    'engine.kind': engine.kind,
    ...(chosenModel && (model || chosenModel !== DEFAULT_MODEL) && { 'engine.model': chosenModel }),
    ...(command && { 'engine.command': command }),
    ...(key && !engine.runtimeKey && { 'engine.env': [key] }),
    ...(url && { 'engine.url': url }),
    'budget.day.usd': answers.dayUsd,
    ...answers.copies,
  };
}
