// What travels in a lane. Each file is one line of JSON, and then its SSH signature.
import { hash } from 'node:crypto';
import * as z from 'zod/mini';
import { parseJson } from '../../base/files/files.ts';
import { type Blob, MODES } from '../../base/git/blob.ts';
import { isSignedBy, type Signer } from '../../base/git/signing.ts';
import { HOUR, KB } from '../../base/text/quantity.ts';
import { byteLength } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';

export const NOTE_BYTES = 16 * KB;
export const CHANGE_BYTES = 256 * KB;
export const FILE_BYTES = 1024 * KB;
const PURPOSE = 'selfsame-bifrost';

const time = z.iso.datetime();
const text = z.string().check(z.refine((given) => byteLength(given) <= NOTE_BYTES));

export const noteShape = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['note', 'mail']), text }),
  z.object({ kind: z.literal('ask') }),
  /** One of the owner's commands, on its way to a fleet's worker. No bud or kin may send one. */
  z.object({ kind: z.literal('order'), operation: z.string(), input: z.record(z.string(), z.unknown()) }),
  z.object({ kind: z.literal('done'), task: z.string().check(z.regex(/^T-[0-9a-f]{4,40}$/)), text }),
  z.object({
    kind: z.literal('change'),
    path: z.string(),
    /** The version that was changed, as git names it. */
    base: z.nullable(z.string().check(z.regex(/^\d{6} [0-9a-f]{40}$/))),
    /** Null deletes the file. */
    file: z.nullable(
      z.object({ mode: z.enum(Object.values(MODES)), base64: z.base64().check(z.maxLength(1.34 * CHANGE_BYTES)) }),
    ),
  }),
]);

const receiptShape = z.object({
  id: z.string(),
  result: z.enum(['received', 'set aside']),
  /** What became of the note. */
  detail: z.string(),
});

/** A lane's head is its file `head.json`, in which the sender states its own state and its receipts. */
export const headShape = z.object({
  at: time,
  /** A bud's own key, and its invite's signature of that. */
  key: z.optional(z.string()),
  proof: z.optional(z.string()),
  /** A bud's wake may run until then. */
  wakingUntil: z.optional(time),
  /** The keeper's night: no bud starts a wake until then, or until this is gone. */
  quietUntil: z.optional(time),
  isRevoked: z.optional(z.boolean()),
  receipts: z.optional(z.array(receiptShape)),
});

/**
 * One message between copies or agents: something learned, mail, a change to a file, a request or report about a task,
 * or an order.
 */
export type Note = z.infer<typeof noteShape>;
/** The receiver's answer to one note. The sender keeps sending a note until it has the receipt. */
export type Receipt = z.infer<typeof receiptShape>;
export type Head = z.infer<typeof headShape>;

/** The lane ids of a receiver and a sender. */
export interface Address {
  to: string;
  from: string;
}

/** A note as it is stored and sent: its JSON with the address and time, and the id that follows from that. */
export interface SealedNote {
  id: string;
  body: string;
}

/** The time for a head, rounded down to the hour, so that a sender with no news changes its lane only once an hour. */
export const headTime = (now: number) => iso(Math.floor(now / HOUR) * HOUR);

export function changeNote(path: string, base: string | null, after: Blob | undefined): Note {
  return {
    kind: 'change',
    path,
    base,
    file: after ? { mode: after.mode, base64: after.bytes.toString('base64') } : null,
  };
}

/** A short hash. A note's body names its sender, so no sender can produce the id of another's note. */
export const digestOf = (body: string | Buffer) => hash('sha256', body).slice(0, 12);

export const noteId = (at: string, body: string | Buffer) =>
  `${at.slice(0, 10).replaceAll('-', '')}-bank-${digestOf(body)}`;

export function seal(address: Address, note: Note, at: string, nonce: string): SealedNote {
  const body = JSON.stringify({ ...address, at, nonce, ...note });
  return { id: noteId(at, body), body };
}

export const signed = (signer: Signer, body: string) => `${body}\n${signer.sign(PURPOSE, body)}\n`;

export const bodyOf = (file: Buffer) => file.subarray(0, Math.max(0, file.indexOf('\n')));

export function isFrom(key: string, file: Buffer): boolean {
  const body = bodyOf(file);
  return isSignedBy(key, PURPOSE, body, file.toString('latin1', body.length));
}

/** The JSON in a lane's file. Undefined if that is malformed, or was written for another lane. */
export function contentOf(file: Buffer, { to, from }: Address): unknown {
  const content = parseJson(bodyOf(file).toString()) as Partial<Address> | null | undefined;
  return content?.to === to && content.from === from ? content : undefined;
}
