import { keyOf } from '../../engines/api/engine.ts';
import type { InstalledTool } from '../../engines/claude/installed.ts';
import { API_KEY, SUBSCRIPTION_TOKEN } from '../../engines/claude/login.ts';
import { modelOf } from '../../engines/models.ts';
import type { EngineKind } from '../../engines/settings.ts';
import { DEFAULT_MODEL } from '../../engines/settings.ts';
import type { SettingValues } from '../../kernel/settings/edit.ts';
import type { CopyPlaces } from './init-copy.ts';

export interface Answers {
  mission: string | undefined;
  engine: EngineKind;
  model: string | undefined;
  /** For the api engine. */
  url: string | undefined;
  billing: 'subscription' | 'api' | 'token';
  /** A key or token that was typed, or null if this shell's is not to be stored. */
  key: string | null | undefined;
  tools: InstalledTool[];
  timezone: string;
  dayUsd: number;
  copies: CopyPlaces;
}

/** The CLIs that can be billed either way, and the key that each then takes. */
export const CLI_KEYS: Partial<Record<EngineKind, string>> = { claude: API_KEY, codex: 'OPENAI_API_KEY' };

const engineIn = ({ engine, model, url }: Answers) => ({
  kind: engine,
  model: model ?? null,
  url: url ?? null,
  provider: null,
  key: null,
});

/** The name of the key or token that is billed, if one is. */
export function keyName(answers: Answers): string | undefined {
  if (answers.engine === 'api') return keyOf(engineIn(answers));
  if (answers.billing === 'token' && answers.engine === 'claude') return SUBSCRIPTION_TOKEN;
  return answers.billing === 'api' ? CLI_KEYS[answers.engine] : undefined;
}

/** `found` are the agent CLIs on PATH. */
export function settingsFrom(answers: Answers, found: Record<string, string>): SettingValues {
  const { engine, model, url } = answers;
  const key = keyName(answers);
  const agent = found.gemini ? ['gemini', '--acp'] : found.opencode ? ['opencode', 'acp'] : [];
  const chosenModel = engine === 'command' || engine === 'demo' ? undefined : (model ?? modelOf(engineIn(answers)));
  return {
    timezone: answers.timezone,
    'engine.kind': engine,
    ...(chosenModel && (model || chosenModel !== DEFAULT_MODEL) && { 'engine.model': chosenModel }),
    ...(engine === 'acp' && { 'engine.command': agent }),
    // The api engine's key stays with the runtime.
    ...(key && engine !== 'api' && { 'engine.env': [key] }),
    ...(url && { 'engine.url': url }),
    'budget.day.usd': answers.dayUsd,
    ...answers.copies,
  };
}
