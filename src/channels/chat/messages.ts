// What passes between a chat and the surface that carries it.
import { blobId } from '../../base/git/git.ts';
import type { Caller } from '../../kernel/api/owner-call.ts';

export interface Button {
  label: string;
  /** Short and opaque, and handed back when it is pressed. */
  data: string;
}

/** For the owner. It is plain text. */
export interface Message {
  text: string;
  buttons?: Button[];
  /** The question that a reply to it answers. */
  question?: string;
  isRefusal?: true;
}

/** From the owner, as the surface has made sure. */
export interface Heard {
  /** The same when it is delivered again. See `keyFor`. */
  key: string;
  at: number;
  text: string;
  isForwarded?: boolean;
  /** It replies to the message that put this question, or to another with this text. */
  question?: string;
  about?: string;
}

/** The key and time of the message or press that causes a change. A change is made once for each key. */
export type Cause = Pick<Heard, 'key' | 'at'>;

export interface Chat extends Caller {
  /** A channel's title, or `the terminal`. */
  surface: string;
  /** Something to say ahead of the reply. */
  meanwhile(text: string): Promise<void> | void;
  /** A wake has started on the reply. */
  onThinking?(): void;
}

export function keyFor(...parts: (string | number)[]): string {
  return blobId(Buffer.from(parts.join(' '))).slice(0, 16);
}
