import type { Home } from '../home/home.ts';
import type { Decision } from '../wake/decisions.ts';
import { awaitsCheck, describeState } from './directive-claims.ts';
import { type Directive, readDirectives } from './directives.ts';
import { listSuggestions, type Suggestion } from './suggestions.ts';

function ofClaim(directive: Directive): Decision {
  const { id, text, claim } = directive;
  const parts = [text, claim?.evidence && `Evidence: ${claim.evidence}`, claim?.result && `Check: ${claim.result}`];
  return {
    kind: 'claim',
    id,
    at: claim?.at ?? '',
    title: `${id} is ${describeState(directive)}`,
    detail: parts.filter(Boolean).join('\n\n'),
    choices: [
      { label: 'Close', operation: 'directive close', input: { id } },
      { label: 'Reopen', operation: 'directive reopen', input: { id } },
    ],
  };
}

function ofSuggestion({ id, at, by, project, text }: Suggestion): Decision {
  const where = project ? `, for ${project}` : '';
  return {
    kind: 'suggestion',
    id,
    at,
    title:
      by === 'chat'
        ? `File your words as a directive? (${id})`
        : `A model suggests this directive${where}. It is not in force. (${id})`,
    detail: text,
    choices: [
      { label: 'File as a rule', operation: 'directive confirm', input: { id } },
      { label: 'File as a task', operation: 'directive confirm', input: { id, task: true } },
      { label: 'Drop', operation: 'directive decline', input: { id } },
    ],
  };
}

/** A claim is not put to the owner until its check has spoken. */
export function ownerDecisions(home: Home): Decision[] {
  const claimed = readDirectives(home).directives.filter((each) => each.status === 'claimed' && !awaitsCheck(each));
  return [...claimed.map(ofClaim), ...listSuggestions(home).map(ofSuggestion)];
}
