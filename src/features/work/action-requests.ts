// The stored records of requests for actions, and how they are described.

import { existsSync } from 'node:fs';
import * as v from 'valibot';
import { parseJson } from '../../base/files/files.ts';
import { finiteNumber, readShape } from '../../base/files/shapes.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { fence, oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { dateOf, instant } from '../../kernel/budget/ledger.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import { isMentioned, newId } from '../../kernel/home/ids.ts';
import { inWrittenOrder, recordsBackwards } from '../../kernel/home/record-order.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { newMailId, postMail } from '../mail/mail.ts';
import { WORK_PATHS } from './paths.ts';

/** An open request has a file of its own here. One that is over is a line in the file of the day on which it ended. */
const FOLDER = 'ledger/actions';

const copy = v.object({
  /** Where the files were taken from and, for a workspace, the state that it was in. Both in words. */
  of: v.string(),
  state: v.nullable(v.string()),
  commit: v.nullable(v.string()),
  files: finiteNumber,
  bytes: finiteNumber,
  digest: v.string(),
});

/** The part of an action's settings that says what runs, with what in reach and at what cost. */
export const terms = v.object({
  command: v.array(v.string()),
  secrets: v.array(v.string()),
  sandbox: v.boolean(),
  read: v.array(v.string()),
  write: v.array(v.string()),
  workspace: v.nullable(v.string()),
  folder: v.nullable(v.string()),
  usd: finiteNumber,
});

const request = v.object({
  id: v.pipe(v.string(), v.regex(/^R-[0-9a-f]{6}$/)),
  action: v.string(),
  args: v.array(v.string()),
  why: v.nullable(v.string()),
  /** A wake's id, or `owner`. */
  by: v.string(),
  at: instant,
  copy: v.nullable(copy),
  /** For a request that needs approval: the action as it was when asked for, which is what the owner is shown. */
  terms: v.optional(terms),
  state: v.picklist(['waiting', 'running', 'done', 'failed', 'interrupted', 'rejected', 'replaced']),
  /** The name of the sandboxed command that runs the request, by which a dead runner is recognised. */
  errand: v.optional(v.string()),
  endedAt: v.optional(instant),
  /** How it ended, or why it never ran. */
  how: v.optional(v.string()),
  output: v.optional(v.string()),
});

/**
 * One request to run an `Action`, by a wake or the owner. A request is open while it is `waiting` for approval or
 * `running`, and `close` gives it one of the other states. Its `Copy` describes the files that it runs on, and its
 * `Terms` are what the owner approves.
 */
export type Request = v.InferOutput<typeof request>;
export type Copy = v.InferOutput<typeof copy>;
export type Terms = v.InferOutput<typeof terms>;

function parse(texts: string[]): Request[] {
  return texts.flatMap((text) => readShape(request, parseJson(text)) ?? []);
}

function openPaths(files: Files): string[] {
  return files.list(FOLDER).flatMap((name) => (/^R-\w+\.json$/.test(name) ? `${FOLDER}/${name}` : []));
}

/** The requests that wait or run, oldest first. */
export function openRequests(files: Files): Request[] {
  const all = parse(openPaths(files).map((path) => files.text(path) ?? ''));
  return inWrittenOrder(files, all, ({ id }) => ({ path: openPath(id) }));
}

export function damagedRequests(files: Files): string[] {
  return openPaths(files).filter((path) => parse([files.text(path) ?? '']).length === 0);
}

export function waitingRequests(files: Files): Request[] {
  return openRequests(files).filter(({ state }) => state === 'waiting');
}

/** Newest first, back to those that ended on the date `since`. */
export function endedRequests(files: Files, since = ''): Generator<Request> {
  return recordsBackwards(
    files,
    FOLDER,
    (text) => parse(text.split('\n')),
    (date) => date >= since,
  );
}

export function latestEnded(files: Files, count: number): Request[] {
  const found: Request[] = [];
  for (const each of endedRequests(files)) if (found.push(each) >= count) break;
  return found;
}

export function findRequest(files: Files, id: string): Request {
  const isIt = (each: Request) => each.id.toLowerCase() === id.toLowerCase();
  for (const requests of [openRequests(files), endedRequests(files)]) {
    for (const each of requests) if (isIt(each)) return each;
  }
  throw new Refusal(`There is no request \`${oneLine(id, 40)}\`.`, '`selfsame action list` shows them.');
}

export function requestsOf(files: Files, wake: string): Request[] {
  const all = [...openRequests(files), ...endedRequests(files, dateOf(wake))].filter(({ by }) => by === wake);
  return all.sort((one, other) => one.at.localeCompare(other.at));
}

export function newRequestId(home: Home): string {
  // A request's files are copied before it is on record, perhaps by another process.
  return newId(home.runtime, 'R-', (id) => isMentioned(home, [FOLDER], id) || existsSync(home.state('actions', id)));
}

export function openPath(id: string): string {
  return `${FOLDER}/${id}.json`;
}

export function saveOpen(tx: Transaction, open: Request): void {
  tx.as(WORK_PATHS).write(openPath(open.id), `${JSON.stringify(open, null, 2)}\n`);
}

export function close(tx: Transaction, open: Request, ending: Pick<Request, 'state' | 'how' | 'output'>): Request {
  const ended = { ...open, ...ending, errand: undefined, endedAt: iso(tx.home.now()) };
  tx.as(WORK_PATHS).remove(openPath(open.id));
  tx.as(WORK_PATHS).append(`${FOLDER}/${tx.home.today()}.jsonl`, `${JSON.stringify(ended)}\n`);
  return ended;
}

/**
 * The action's name and arguments, quoted and escaped. A wake chose the arguments and the owner approves by what they
 * read, so no character may be invisible and no argument may look like two.
 */
export function describeCall({ action, args }: Pick<Request, 'action' | 'args'>): string {
  const visible = (text: string) =>
    text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (odd) => `\\u{${odd.codePointAt(0)?.toString(16)}}`);
  return [action, ...args.map((arg) => (/^[\w@%+=:,./-]+$/.test(arg) ? arg : visible(JSON.stringify(arg))))].join(' ');
}

export function describeFate({ state, how }: Request): string {
  return `${state === 'waiting' ? 'waiting for approval' : state}${how ? ` (${how})` : ''}`;
}

export function describeOutcome(ended: Request): string {
  const caution = ended.state === 'interrupted' ? ' It may have had its effect, so check before you ask again.' : '';
  const heading = `${ended.id}, ${oneLine(describeCall(ended), 300)}: ${describeFate(ended)}.${caution}`;
  return ended.output ? `${heading} Its output:\n\n${fence(ended.output)}` : heading;
}

/**
 * Posts the result of a request whose wake did not see it end. The message wakes the agent: at once, if the owner
 * decided the request.
 */
export function tellAgent(tx: Transaction, ended: Request, cause?: 'owner'): void {
  const { home } = tx;
  const id = newMailId(home, 'message');
  const at = iso(home.now());
  const text = `The action ${describeOutcome(ended)}`;
  postMail(tx, 'inbox', { id, from: 'selfsame', at, kind: 'message', cause, text });
}
