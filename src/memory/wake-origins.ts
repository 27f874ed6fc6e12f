import { readDocument, textField } from '../home/document.ts';
import type { Home } from '../home/home.ts';
import { Refusal } from '../home/refusal.ts';
import { nameSome, oneLine } from '../home/text.ts';
import { iso } from '../home/time.ts';
import { BANKED, BANKED_PART } from '../owner/banked.ts';
import { readDirectives } from '../owner/directives.ts';
import { type Box, inboxOf, listMail, mailById } from '../owner/mail.ts';
import { tierOf } from '../search/tiers.ts';
import { CONTACTS, outsideHosts } from '../wake/contacts.ts';
import type { Arrived } from '../wake/feature.ts';
import { readReceipt } from '../wake/records.ts';
import { EXPOSURES } from '../wake/requests.ts';
import { type Origin, recordOrigins, versionOf } from './origins.ts';

/** What a wake's tools stored about one version of a note. Without a source, the runtime infers one. */
export interface Claim {
  version: string;
  origin: Partial<Origin>;
}

export const CLAIMS = 'note origins';

/** A wake may say that the owner told it something only by pointing at where. */
export function requireOwnersWord(home: Home, box: Box, from: string | undefined): void {
  const id = from?.trim().toUpperCase() ?? '';
  const isDirective = readDirectives(home).directives.some((directive) => directive.id === id);
  if (isDirective || mailById(home, box, id)?.from === 'owner') return;
  throw new Refusal(
    "To mark a note as the owner's word, `from` must be a directive or a message of the owner's in the inbox.",
    'Give its id, such as OD-001 or M-1a2b3c. For anything else, the source is work or outside.',
  );
}

/** What the runtime saw come in. With the sandbox off, it does not see what a shell command fetches. */
export function outsideText({ tx, ran, requests }: Arrived): string | undefined {
  if (!ran) return 'not known, since the note was held';
  const tools = ran.events.flatMap((event) =>
    event.type === 'did' && /^(Web|mcp__(?!selfsame__))/.test(event.tool) ? oneLine(event.tool, 40) : [],
  );
  // A wake that reads no inbox has read no stranger.
  const mail = ran.start.purpose === 'night' ? [] : listMail(tx.home, inboxOf(ran.start));
  const strangers = mail.filter(({ from }) => from !== 'owner' && from !== 'selfsame');
  const parts = tx.home.list(BANKED).length > 0 ? readReceipt(tx.home, ran.start.id)?.parts : undefined;
  const banked = parts?.some(({ name }) => name === BANKED_PART) ? [BANKED_PART] : [];
  const all = new Set([
    ...tools,
    ...outsideHosts(requests(CONTACTS)),
    ...banked,
    ...requests<string>(EXPOSURES),
    ...strangers.map(({ from }) => `a message from ${from}`),
  ]);
  return all.size > 0 ? tx.home.secrets().redact(nameSome([...all], 3)) : undefined;
}

/** Records who wrote each note that lands, and from what, whether it came through `remember` or an editor. */
export function recordLandedNotes(arrived: Arrived): void {
  const { tx, wake, landed, requests } = arrived;
  const notes = landed.flatMap((path) => {
    const text = tierOf(path) === 'cool' ? tx.text(path) : undefined;
    return text === undefined ? [] : { path, text };
  });
  if (notes.length === 0) return;
  const claims = new Map(requests<Claim>(CLAIMS).map(({ version, origin }) => [version, origin]));
  const moved = new Set(
    landed.flatMap((path) => (tierOf(path) === 'cool' && !tx.blob(path) ? (tx.home.text(path) ?? []) : [])),
  );
  const exposedTo = outsideText(arrived);
  const entries = notes.flatMap(({ path, text }) => {
    if (moved.has(text)) return [];
    const claim = claims.get(versionOf(text));
    const admits = textField(readDocument(text).fields, 'source') === 'outside';
    const source = exposedTo || admits ? 'outside' : 'work';
    const own: Origin = { by: wake, source, from: null, at: iso(tx.home.now()), exposedTo };
    // One that names its author is an older origin, carried through a rename or a mended link.
    return { path, text, origin: claim?.by ? (claim as Origin) : { ...own, ...claim } };
  });
  recordOrigins(tx, entries);
}
