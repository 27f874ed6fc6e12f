// Runs a request's command and records its start and end.

import { lookAt, removeAll } from '../../base/files/files.ts';
import { KB } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { checkInput } from '../../kernel/api/check-input.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import { transact } from '../../kernel/home/transaction.ts';
import type { SandboxSpec } from '../../kernel/sandbox/launcher.ts';
import { filesNamedIn } from '../../kernel/sandbox/program.ts';
import { noSandbox, requireSandbox } from '../../kernel/sandbox/sandbox.ts';
import { isSandboxedCommandRunning, type Result, withSandbox } from '../../kernel/sandbox/sandboxed-command.ts';
import { handOverVariables } from '../../kernel/secrets/variables.ts';
import { type Handler, listen } from '../../kernel/wake/connection.ts';
import { clearStrayCopies, copyPath, sourceOf } from './action-copy.ts';
import {
  close,
  describeCall,
  describeFate,
  describeOutcome,
  findRequest,
  openRequests,
  type Request,
  saveOpen,
  tellAgent,
} from './action-requests.ts';
import { checkArguments, findAction, readyCommand } from './action-rules.ts';
import { requireSameTerms } from './action-terms.ts';
import { clonePath } from './clones.ts';
import type { Action } from './settings.ts';
import { book, requireRoom, type Spender, spend, spendAs } from './spend.ts';

const OUTPUT_RECORDED = 4 * KB;
const ASK_AGAIN = 'Reject it, and the agent can ask again.';

/** What the caller of `runRequest` supplies: a way to stop the action, and ways to follow it. */
export interface RunOptions {
  signal: AbortSignal;
  /** The meter of the wake that asked, if that wake is still running. */
  meter?: Spender['meter'];
  /** Each line of output, free of secrets. */
  say?(line: string): void;
  onStart?(): void;
}

export function requireWaiting(files: Files, id: string): Request {
  const request = findRequest(files, id);
  if (request.state === 'waiting') return request;
  throw new Refusal(`${request.id} does not wait for approval: it is ${describeFate(request)}.`);
}

/**
 * The action's sandbox, which shares no folder that a wake can write, not even a cache, where a wake could plant code
 * for the action to run.
 */
function sandboxSpecOf(home: Home, action: Action, { id, copy, action: name }: Request): SandboxSpec {
  const clone = action.workspace && clonePath(home, action.workspace);
  return {
    cwd: copy ? copyPath(home, id) : undefined,
    own: { read: clone ? [clone] : [], write: copy ? [copyPath(home, id)] : [] },
    grant: { read: action.read, write: action.write },
    network: 'unrestricted',
    env: {
      ...handOverVariables(home, action.secrets),
      ...(clone && { SELFSAME_WORKSPACE: clone, SELFSAME_COMMIT: copy?.commit ?? '' }),
      SELFSAME_ACTION: name,
      SELFSAME_REQUEST: id,
    },
  };
}

/** Answers an action's calls to the runtime. `spend` is the only one allowed. */
function spendOnly(home: Home, spender: Spender): Handler {
  return async (name, given) => {
    if (name !== spend.name) throw new Refusal('An action can use only `selfsame spend`.');
    return spendAs(home, spender, checkInput(spend, given) as Parameters<typeof spendAs>[2]);
  };
}

function endingOf({ passed, stopped, how, output }: Result): Pick<Request, 'state' | 'how' | 'output'> {
  const end = output.length > OUTPUT_RECORDED ? `…${output.slice(-OUTPUT_RECORDED).toWellFormed()}` : output;
  return { state: passed ? 'done' : stopped ? 'interrupted' : 'failed', how, output: end };
}

/**
 * Runs a request that is new, or one that is on record as waiting. Its start is committed before its program starts,
 * so however the runner dies, it is known to have begun and is never run a second time. The result of one that
 * waited goes to the agent's inbox.
 */
export async function runRequest(home: Home, request: Request, options: RunOptions): Promise<Request> {
  const { signal, meter, say, onStart } = options;
  const { id, action: name, args } = request;
  const action = findAction(home, name);
  const isApproved = request.state === 'waiting';
  if (isApproved) await requireSameTerms(home, request, action);
  const command = readyCommand(home, name, action);
  checkArguments(home, name, action, args);
  if (request.copy?.of !== sourceOf(action))
    throw new Refusal(`${name} runs on other files now than when ${id} was made.`, ASK_AGAIN);
  if (request.copy && !lookAt(copyPath(home, id)))
    throw new Refusal(`The files of ${id} are not on this machine.`, ASK_AGAIN);
  const sandbox = action.sandbox ? await requireSandbox(home) : noSandbox(`actions.${name}.sandbox is false`);
  const spender = { by: id, meter };
  const title = `${id}, ${oneLine(describeCall(request), 50)}`;

  return withSandbox(home, sandbox, sandboxSpecOf(home, action, request), async ({ name: runner, launcher, run }) => {
    const hangUp = await listen(launcher.socket, spendOnly(home, spender));
    try {
      await transact(home, (tx) => {
        if (isApproved) requireWaiting(tx, id);
        requireRoom(home, spender, name, action.usd);
        if (action.usd > 0) book(tx, spender, `the action ${name}`, action.usd);
        saveOpen(tx, { ...request, state: 'running', errand: runner });
        return tx.commit(`Start ${title}`, meter ? 'agent' : 'owner');
      });
      await home.publishBeforeExternalEffect();
      onStart?.();
      const secrets = home.secrets();
      const onLine = (_stream: string, line: string, whole: boolean) => whole && say?.(secrets.redactWords(line));
      const ending = await run({
        command,
        args,
        mentions: filesNamedIn(home, command),
        timeout: action.timeout,
        signal,
        onLine,
      }).then(endingOf, (error) => ({
        state: 'failed' as const,
        how: oneLine(secrets.redact(explain(error)), 200),
      }));
      const ended = await transact(home, async (tx) => {
        const closed = close(tx, request, ending);
        if (isApproved) tellAgent(tx, closed, 'owner');
        await tx.commit(`End ${title}: ${closed.state}`, 'selfsame');
        return closed;
      }).catch((error) => {
        const outcome = describeOutcome({ ...request, ...ending });
        throw new Refusal(`It ran, so do not ask again, but its end could not be recorded: ${explain(error)}`, outcome);
      });
      removeAll(copyPath(home, id));
      return ended;
    } finally {
      hangUp();
    }
  });
}

export function isAbandoned(home: Home, { state, errand }: Request): boolean {
  return state === 'running' && !isSandboxedCommandRunning(home, errand ?? '');
}

export function abandonedRequests(home: Home, files: Files = home): Request[] {
  return openRequests(files).filter((request) => isAbandoned(home, request));
}

/** Closes the requests whose runner has died. */
export async function closeAbandoned(home: Home): Promise<string[]> {
  clearStrayCopies(home);
  if (abandonedRequests(home).length === 0) return [];
  return transact(home, async (tx) => {
    const ending = { state: 'interrupted', how: 'the process that ran it was killed' } as const;
    const ended = abandonedRequests(home, tx).map((request) => close(tx, request, ending));
    for (const request of ended) tellAgent(tx, request);
    await tx.commit(`End ${ended.map(({ id }) => id).join(', ')}: interrupted`, 'selfsame');
    for (const { id } of ended) removeAll(copyPath(home, id));
    return ended.map(({ id, action }) => `The action ${action} (${id}) was cut short, and is not run again.`);
  });
}
