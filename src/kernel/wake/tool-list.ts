// The runtime's answer when a running wake asks which tools it has.

import { restraintOn } from '../api/feature.ts';
import { isListed, kindNamed, offeredTools } from '../api/kind.ts';
import type { Reader } from '../api/operation.ts';
import type { StartRow } from '../budget/ledger.ts';
import type { Handler } from './connection.ts';
import { describeTool, synopsisOf } from './tool-format.ts';
import { LIST_TOOLS, type WakeTool } from './toolbox.ts';

type Session = Pick<Reader, 'home' | 'features'> & { wake: StartRow };

function toolsOfWake({ home, features, wake }: Session): WakeTool[] {
  const kind = kindNamed(features, wake.kind, wake.subject);
  const restraint = restraintOn(home, features, wake);
  return offeredTools(home, kind, features).map((operation) => {
    const { name, read, isReport } = operation;
    return {
      operation: name,
      synopsis: synopsisOf(operation),
      tool: describeTool(operation),
      isListed: isListed(kind, name),
      refusal: read || isReport || restraint?.tools.includes(name) ? undefined : restraint?.reason,
    };
  });
}

/** Goes around every other handler: no model reads this answer, so it must carry no message, and it counts as no request. */
export function withToolList(session: Session, handle: Handler): Handler {
  return async (operation, input) =>
    operation === LIST_TOOLS ? { data: toolsOfWake(session), text: '' } : handle(operation, input);
}
