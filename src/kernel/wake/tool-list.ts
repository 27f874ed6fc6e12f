// The runtime's answer when a running wake asks which tools it has.

import { kindNamed, offeredTools } from '../api/declared-kinds.ts';
import { isListed } from '../api/kind.ts';
import type { ReadContext } from '../api/operation.ts';
import { restraintOn } from '../api/restraint.ts';
import type { StartRow } from '../budget/ledger.ts';
import type { Handler } from './connection.ts';
import { describeTool, synopsisOf } from './tool-format.ts';
import { LIST_TOOLS, type WakeTool } from './toolbox.ts';

type RunningWake = Pick<ReadContext, 'home'> & { wake: StartRow };

function toolsOfWake({ home, wake }: RunningWake): WakeTool[] {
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

/**
 * Adds `LIST_TOOLS` to a handler, and must wrap all the others. No model reads this answer, so no message for the wake
 * may be attached to it, and it does not count as a request.
 */
export function withToolList(running: RunningWake, handle: Handler): Handler {
  return async (operation, input) =>
    operation === LIST_TOOLS ? { data: toolsOfWake(running), text: '' } : handle(operation, input);
}
