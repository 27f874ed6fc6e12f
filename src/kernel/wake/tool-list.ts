// The runtime's answer when a running wake asks which tools it has.

import { kindNamed, offeredTools } from '../api/declared-kinds.ts';
import { isListed } from '../api/kind.ts';
import type { ReadContext } from '../api/operation.ts';
import { restraintOn } from '../api/restraint.ts';
import type { StartRow } from '../budget/ledger.ts';
import type { Handler } from './connection.ts';
import { describeTool, synopsisOf } from './tool-format.ts';
import { LIST_TOOLS, type WakeTool } from './toolbox.ts';

type Session = Pick<ReadContext, 'home'> & { wake: StartRow };

function toolsOfWake({ home, wake }: Session): WakeTool[] {
  const kind = kindNamed(home, wake.kind, wake.subject);
  const restraint = restraintOn(home, wake);
  return offeredTools(home, kind).map((operation) => {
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
