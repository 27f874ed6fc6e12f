// The commands by which the owner reads, approves or rejects a request for an action.

import { lookAt, removeAll } from '../../base/files/files.ts';
import { formatUsd, KB, plural } from '../../base/text/quantity.ts';
import { columns, nameSome, oneLine, shellQuote } from '../../base/text/text.ts';
import type { Decision } from '../../kernel/api/decision.ts';
import { operation } from '../../kernel/api/operation.ts';
import { cleanLine } from '../../kernel/home/clean-words.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { replyWith } from './action-asking.ts';
import { copyPath, plainFiles } from './action-copy.ts';
import { close, describeCall, describeFate, findRequest, type Request, tellAgent } from './action-requests.ts';
import { requireWaiting, runRequest } from './action-run.ts';
import { describeChange, termsAskedFor } from './action-terms.ts';

const id = { help: 'Such as R-1a2b3c.', position: 'word' } as const;

function copyRows(home: Home, { id: name, copy, state }: Request): string[][] {
  if (!copy) return [];
  const rows = [
    [
      'Files',
      `${plural(copy.files, 'file')}, ${plural(copy.bytes, 'byte')}, from ${copy.of}${copy.state ? ` (${copy.state})` : ''}`,
    ],
  ];
  const folder = state === 'waiting' && home.findInState() && copyPath(home, name);
  if (!folder || !lookAt(folder)) return rows;
  const names = [...plainFiles(folder)].map((file) => oneLine(file, 60));
  return [...rows, ['', nameSome(names, 12)], ['Kept in', folder]];
}

async function termRows(home: Home, request: Request): Promise<string[][]> {
  const terms = await termsAskedFor(home, request);
  const change = describeChange(request, terms, home.settings.actions.get(request.action));
  const warning = change ? [['Cannot run', change]] : [];
  if (!terms) return warning;
  const { command, secrets, sandbox, read, write, usd } = terms;
  const call = describeCall({ ...request, action: command.map(shellQuote).join(' ') });
  const rows = [
    [change ? 'Asked to run' : 'Will run', call + (secrets[0] ? `, with ${secrets.join(', ')}` : '')],
    ['Sandbox', sandbox ? '' : 'none: it can do all that you can'],
    ['May read', read.join(', ')],
    ['May write', write.join(', ')],
    ['Costs', usd > 0 ? formatUsd(usd) : ''],
  ];
  return [...rows.filter(([, text]) => text), ...warning];
}

const show = operation({
  name: 'action show',
  summary: 'Show one request: its command, its files and its result.',
  parameters: { id },
  async read({ home }, input) {
    const request = findRequest(home, input.id);
    const rows = [
      ['Request', `${request.id}, ${describeFate(request)}`],
      ['Action', describeCall(request)],
      ['Asked', `${home.when(request.at)} by ${request.by === 'owner' ? 'the owner' : `wake ${request.by}`}`],
      ...(request.why ? [['Why', request.why]] : []),
      ...(request.state === 'waiting' ? await termRows(home, request) : []),
      ...copyRows(home, request),
      ...(request.endedAt ? [['Ended', home.when(request.endedAt)]] : []),
    ];
    const output = request.output ? `\n\nOutput\n${request.output.replace(/^/gm, '  ')}` : '';
    return { data: request, text: columns(rows) + output };
  },
});

const approve = operation({
  name: 'action approve',
  summary: 'Run a request that waits, on the files as they were when it was made. The agent is told the result.',
  parameters: { id },
  async owner({ home, interruption, say }, input) {
    home.requireKeeper();
    home.requireValidSettings();
    const request = requireWaiting(home, input.id);
    const onStart = () => say(`Running ${describeCall(request)}.`);
    const ended = await runRequest(home, request, { signal: interruption(), say, onStart });
    return replyWith(ended, `${ended.id}: ${describeFate(ended)}. The result is in the agent's inbox.`);
  },
});

/** Closes a request as rejected and tells the agent. The caller commits, and then deletes the request's copy. */
export function turnDown(tx: Transaction, request: Request, how: string): Request {
  const ended = close(tx, request, { state: 'rejected', how });
  tellAgent(tx, ended, 'owner');
  return ended;
}

const reject = operation({
  name: 'action reject',
  summary: 'Turn down a request that waits. The agent is told.',
  parameters: { id, reason: { help: 'What to tell the agent.', position: 'words' } },
  async owner({ home }, input) {
    const given = input.reason.join(' ').trim();
    const how = `by the owner${given && `: ${cleanLine(home, 'The reason', given, KB)}`}`;
    const ended = await transact(home, async (tx) => {
      const rejected = turnDown(tx, requireWaiting(tx, input.id), how);
      await tx.commit(`Reject ${rejected.id}`);
      return rejected;
    });
    removeAll(copyPath(home, ended.id));
    return { data: ended, text: `Rejected ${ended.id}. The agent is told.` };
  },
});

export function decisionOn(request: Request): Decision {
  const { id, at } = request;
  return {
    kind: 'action',
    id,
    at,
    title: `The agent asks to run ${oneLine(request.action)} (${id})`,
    detail: { operation: show.name, input: { id } },
    choices: [
      { label: 'Approve and run', operation: approve.name, input: { id } },
      { label: 'Reject', operation: reject.name, input: { id } },
    ],
  };
}

export const decisionOperations = [show, approve, reject];
