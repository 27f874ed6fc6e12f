// Which errors pass, which are limits, and which need the owner. A sample of each runs on the real CLIs in test/real/outages.test.ts.
import { expect, test } from 'vitest';
import { codexError } from '../../src/engines/codex/failure.ts';
import { causeOf } from '../../src/engines/shared/provider-errors.ts';

test.each([
  [404, 'model_not_found', "There's an issue with the selected model (x).", 'model'],
  [404, 'not_found_error', 'model: claude-2', 'model'],
  [404, '', 'model "qwen9" not found, try pulling it first', 'model'],
  [400, '', 'library/deepseek-r1:8b does not support tools', 'model'],
  [429, 'rate_limit long_context_credits_required', 'Usage credits required for 1M context', 'model'],
  [403, 'oauth_org_not_allowed permission_error', "Claude Code can't use your Claude subscription", 'plan'],
  [403, 'authentication_failed request_forbidden', 'API Error: 403 Your subscription has ended', 'plan'],
  [400, 'invalid_request org_disabled_credential', 'Update or unset the environment variable', 'barred'],
  [400, 'unknown invalid_request_error', 'API Error: 400 This organization has been disabled.', 'barred'],
  [401, 'account_deactivated', 'This API key cannot be used.', 'barred'],
  [403, 'authentication_failed request_forbidden', 'API Error: 403 Request not allowed', 'barred'],
  [400, 'invalid_request_error', 'You have reached your specified API usage limits.', 'cap'],
  [429, 'rate_limit_error enforced_spend_limit_reached', 'No more this month', 'cap'],
  [402, 'unknown billing_error', 'API Error: 402 Payment is past due', 'credit'],
  [429, 'insufficient_quota', 'You exceeded your current quota.', 'credit'],
  [401, 'authentication_error', 'invalid x-api-key', 'login'],
  [403, 'authentication_failed', 'OAuth token revoked', 'login'],
  [-32_603, '', 'This client is no longer supported for Gemini Code Assist for individuals.', 'login'],
  [429, 'rate_limit rate_limit_error', "You've hit your weekly limit", 'limit'],
  [429, '', 'You exceeded your current quota.', 'limit'],
  [429, 'rate_limit', 'API Error: Server is temporarily limiting requests (not your usage limit)', 'passing'],
  [429, '', 'Quota exceeded for requests per minute', 'passing'],
  [429, 'rate_limit_exceeded', 'Slow down, or ask for more quota with your API key.', 'passing'],
  [529, 'overloaded_error', 'Overloaded', 'passing'],
  [503, '', 'The model is not found yet. Log in later.', 'passing'],
  [0, 'overloaded_error', 'Overloaded', 'passing'],
  [400, 'invalid_request_error', 'prompt is too long', undefined],
  [400, '', 'tool call validation failed: grep "out of credits" login.ts', undefined],
  [404, '', 'Not Found', undefined],
])('%i %s, "%s", is %s', (status, code, message, cause) => {
  expect(causeOf({ status, code, message })).toBe(cause);
});

test('a 429 is a limit only if its wait is too long to sit out', () => {
  const after = (seconds) => causeOf({ status: 429, message: 'Quota exceeded', wait: seconds * 1000 });
  expect([after(2), after(90), after(3600)]).toEqual(['passing', 'passing', 'limit']);
});

const withStatus = (http_status_code) => ({ http_connection_failed: { http_status_code } });
const LIMIT = 'usage_limit_exceeded';

test.each([
  ['You’ve hit your usage limit. Upgrade to Pro, purchase more credits or try again at 7:36 AM.', LIMIT, '', 'limit'],
  ['Reworded', LIMIT, 'rate_limit_reached', 'limit'],
  ['Reworded', LIMIT, 'workspace_owner_credits_depleted', 'credit'],
  ['Reworded', LIMIT, 'workspace_member_usage_limit_reached', 'cap'],
  ['Reworded', 'project_spend_limit_exceeded', '', 'cap'],
  ['Reworded', 'model_not_found', '', 'model'],
  ['Reworded', 'unauthorized', '', 'login'],
  ['Quota exceeded. Check your plan and billing details.', LIMIT, '', 'credit'],
  ['To use Codex with your ChatGPT plan, upgrade to Plus', LIMIT, '', 'plan'],
  [
    `{"error":{"message":"The 'x' model is not supported when using Codex with a ChatGPT account."}}`,
    'other',
    '',
    'model',
  ],
  ['unexpected status 402 Payment Required: Workspace is deactivated', withStatus(402), '', 'barred'],
  ['exceeded retry limit, last status: 429 Too Many Requests', undefined, '', 'passing'],
  ['Selected model is at capacity. Please try a different model.', 'server_overloaded', '', 'passing'],
  ['We’re currently experiencing high demand', 'internal_server_error', '', 'passing'],
  ['Connection failed: error sending request', withStatus(null), '', 'passing'],
  ["Codex ran out of room in the model's context window.", 'context_window_exceeded', '', undefined],
])('from Codex, "%s" with %j %s is %s', (said, info, reached, cause) => {
  expect(causeOf(codexError(said, { info, reached }))).toBe(cause);
});
