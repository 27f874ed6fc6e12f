import { checkInput } from './check-input.ts';
import type { Operation, ReadContext, Reply } from './operation.ts';

/** Calls an operation with an outside client's authority, which is less than the owner's and than a wake's. */
export async function callAsClient(reader: ReadContext, operation: Operation, given: unknown): Promise<Reply> {
  reader.home.requireKnownFormat();
  const reply = await ((operation.client ?? operation.read)?.(reader, checkInput(operation, given)) as
    | Reply
    | Promise<Reply>);
  // A file with a secret is kept out of git, but it is still in the working tree, where a reply could quote it.
  return { ...reply, text: reader.home.secrets().redact(reply.text) };
}
