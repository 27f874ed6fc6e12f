import { parseJson } from '../../base/files/files.ts';
import { MINUTE } from '../../base/text/quantity.ts';
import type { Ending } from '../../kernel/records/events.ts';
import type { EngineConfig } from '../shared/declaration.ts';
import { amount, type Json, object, text } from '../shared/json.ts';
import { modelCommand } from '../shared/models.ts';
import { causeOf, endingFor, type ProviderError } from '../shared/provider-errors.ts';
import { parseReset } from '../shared/reset-time.ts';
import { LOG_IN } from './login.ts';

/** What the session's record says of a turn that failed. The output of `exec` has only its words. */
export interface Codes {
  /** `codex_error_info`: a name, or a name with the status inside. */
  info?: unknown;
  /** `rate_limit_reached_type`, which tells a plan's window from spent credits and a spend cap. */
  reached?: string;
}

export function codesIn({ type, error, rate_limits }: Json): Codes {
  if (type === 'task_complete') return { info: object(error).codex_error_info };
  return type === 'token_count' ? { reached: text(object(rate_limits).rate_limit_reached_type) } : {};
}

export function codexError(said: string, { info, reached = '' }: Codes): ProviderError {
  const [name = text(info), details] = Object.entries(object(info))[0] ?? [];
  const status = amount(object(details).http_status_code) || Number(/\bstatus:? (\d{3})\b/.exec(said)?.[1] ?? 0);
  // A server's complaint about a request is passed on as its JSON.
  const inner = object(object(parseJson(said)).error);
  return {
    message: text(inner.message) || said,
    status,
    code: [name, name === 'usage_limit_exceeded' && reached, text(inner.code)].filter(Boolean).join(' '),
    isUnreached: !status && (/connection_failed|disconnected/.test(name) || /^stream disconnected/.test(said)),
  };
}

export function classify(error: ProviderError, engine: EngineConfig): Ending {
  const { message } = error;
  const now = engine.home.now();
  const cause = /^Missing environment variable/.test(message) ? 'login' : causeOf(error);
  const ending = endingFor(error, { title: 'Codex', logIn: LOG_IN, modelCommand: modelCommand(engine) }, now, cause);
  // Codex names the minute of the reset, rounded down.
  const reset = cause === 'limit' && parseReset(message, now - MINUTE, engine.home.settings.timezone);
  return reset ? { ...ending, until: reset + MINUTE } : ending;
}
