import type { Ending } from '../../kernel/records/events.ts';
import type { EngineConfig } from '../shared/declaration.ts';
import { modelCommand } from '../shared/models.ts';
import { causeOf, endingFor } from '../shared/provider-errors.ts';
import { parseReset } from '../shared/reset-time.ts';

/** What Claude Code's error channel said. Nothing that the model or a tool wrote is in here. */
export interface Failure {
  /** The codes of its synthetic message, with spaces between. */
  code?: string;
  status?: number;
  terminalReason?: string;
  text: string;
  /** Set when a rate limit event rejected the run. Any 429 on a plan does that, but only a usage limit has a reset time. */
  rejected?: { until?: number };
}

export const LOG_IN =
  'Run `claude` and then /login as this user, or store a valid key with `selfsame secret set ANTHROPIC_API_KEY --for work`.';

export function classify(failure: Failure, engine: EngineConfig): Ending {
  const { code, status, text, terminalReason } = failure;
  if (terminalReason === 'budget_exhausted') {
    return { outcome: 'interrupted', reason: 'It reached the dollars allowed for this wake.' };
  }
  const now = engine.home.now();
  const error = { message: text || terminalReason || '', status, code };
  const reset = status === 429 ? failure.rejected?.until : undefined;
  const cause = reset ? 'limit' : causeOf(error);
  const reporter = { title: 'Claude Code', logIn: LOG_IN, modelCommand: modelCommand(engine) };
  const ending = endingFor(error, reporter, now, cause);
  return cause === 'limit'
    ? { ...ending, until: reset ?? parseReset(text, now, engine.home.settings.timezone) }
    : ending;
}
