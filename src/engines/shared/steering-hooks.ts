// Steers a wake through a CLI's hooks, in the format that Claude Code and Codex share.
import { shellQuote } from '../../base/text/text.ts';
import type { Steerer } from '../../kernel/api/engine.ts';

type HookEvent = 'PreModelRequest' | 'PreToolUse' | 'PostToolUse' | 'PostToolBatch';

function outputFor(steering: Steerer, hookEventName: unknown): object | undefined {
  if (hookEventName === 'PreModelRequest') return void steering.noteRequest();
  if (hookEventName === 'PreToolUse') {
    const permissionDecisionReason = steering.beforeTool();
    return permissionDecisionReason
      ? { hookEventName, permissionDecision: 'deny', permissionDecisionReason }
      : undefined;
  }
  const additionalContext = hookEventName === 'PostToolBatch' ? steering.beforeRequest() : steering.afterTool();
  return additionalContext ? { hookEventName, additionalContext } : undefined;
}

/** The `hooks` of a CLI's settings, with one for each event. `catchUp` reads what the CLI has written so far. */
export function steeringHooks(steering: Steerer, events: HookEvent[], catchUp?: () => void): object {
  const program = steering.hookCommand((event) => {
    const hookSpecificOutput = outputFor(steering, event);
    return hookSpecificOutput ? JSON.stringify({ hookSpecificOutput }) : '';
  }, catchUp);
  const command = (event: string) =>
    `NODE_OPTIONS= NODE_USE_ENV_PROXY= ${[...program, event].map(shellQuote).join(' ')}`;
  return Object.fromEntries(
    events.map((event) => [event, [{ hooks: [{ type: 'command', command: command(event) }] }]]),
  );
}
