// An approval is for the action as it was asked for and shown. If its settings have changed since, nothing runs.
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { parseSettings, SETTINGS_FILE } from '../../kernel/settings/parse.ts';
import { openPath, type Request, type Terms, terms } from './action-requests.ts';
import type { Action } from './settings.ts';

export function termsOf(action: Action): Terms {
  return v.parse(terms, action);
}

/**
 * The terms on which a request was made. A request of an earlier release records none, so they are read from the
 * settings in the commit that made it.
 */
export async function termsAskedFor(home: Home, request: Request): Promise<Terms | undefined> {
  if (request.terms) return request.terms;
  const commit = (await home.repository.commits('HEAD', '--', openPath(request.id))).at(-1);
  if (!commit) return undefined;
  const { text } = await home.repository.git(['cat-file', 'blob', `${commit}:${SETTINGS_FILE}`]);
  const action = parseSettings(home.schema, text).values.actions.get(request.action);
  return action && termsOf(action);
}

/** Why a request on these terms cannot run as this action, if it cannot. */
export function describeChange(
  { id, action: name }: Request,
  asked: Terms | undefined,
  now?: Action,
): string | undefined {
  if (!asked || !now) return `The action ${name} that ${id} asked for is not in the settings.`;
  const fields = Object.keys(terms.entries) as (keyof Terms)[];
  const changed = fields.filter((field) => !isDeepStrictEqual(asked[field], now[field]));
  return changed.length > 0 ? `actions.${name} has changed since ${id} was made (${changed.join(', ')}).` : undefined;
}

export async function requireSameTerms(home: Home, request: Request, action: Action): Promise<void> {
  const change = describeChange(request, await termsAskedFor(home, request), action);
  if (change)
    throw new Refusal(`${change} Nothing was run.`, 'Put that back, or reject it, and the agent can ask again.');
}
