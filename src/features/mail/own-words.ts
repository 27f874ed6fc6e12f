// Which sentences of an owner's message are the owner's own, and not text that they have quoted, fenced or forwarded.

/** Masks text that must not be read, one character for one, so that every other character keeps its position. */
const FILLER = 'x';
/** Masks a line that is someone else's. This is the paragraph separator, so it ends a sentence. */
const FOREIGN = '\u2029';

const FENCE = /^ {0,3}(`{3,}|~{3,})[^\n`]*$[\s\S]*?(?:^ {0,3}\1[`~]*[ \t]*$|(?![\s\S]))/gm;
const QUOTED_LINE = /^ {0,3}[>|].*$/gm;
const INDENTED = /(?<=\n\n)(?:(?: {4}|\t)(?!\s*(?:[-*•]|\d+[.)]) ).*\n?)+/g;
const SAYS = '(?:wrote|writes|said|says|schrieb|a écrit|escribió)';
/** A verb of saying whose subject is not the owner, so not "as I said". */
const ANOTHER_SAYS = String.raw`(?<!\b(?:I|I['’]ve|ich)(?: have| just| already)? )\b${SAYS}`;
/** Such as "Got this from a customer" or "Bob's email", but not "About Bob's email" or an address. */
const PASSES_ON = `(?:(?:here|this)(?:['’]s| is) )?(?:${[
  String.raw`(?:(?:I )?(?:just )?(?:got|received) this|(?:an? |the )?(?:e-?mail|message|reply|comment)) from (?!me\b)\S+(?: \S+){0,2}`,
  String.raw`(?:\S+['’]s|his|her|their) (?:e-?mail|message|reply|comment)`,
  String.raw`(?!I\b)\S+(?: \S+){0,2} (?:sent|forwarded) (?:me |us )?(?:this|the following)`,
].join('|')})(?!:\\s*\\S+@)`;
const OPENS_A_QUOTATION = String.raw`(?:["“„«]|\B['‘])`;
/** A full stop inside a quotation starts no sentence of the owner's. */
const SENTENCE_START = `(?<=^|[.!?] )(?:(?:(?![.!?] |${OPENS_A_QUOTATION}).){0,200}${OPENS_A_QUOTATION}.{0,200})?`;
/** A clause such as "Bob wrote:". The owner's sentences before it on the line stay theirs. */
const NAMES_A_SPEAKER = `${SENTENCE_START}(?:(?:(?![.!?] ).){0,200}${ANOTHER_SAYS}(?: this| the following)?|${PASSES_ON}) ?:`;
/** No quoted or fenced lines follow. Where they do, they show where the quotation ends. */
const UNMARKED = String.raw`(?![ \t\n]*\n {0,3}[>|\u2029])`;
/** All that follows one of these lines is another's. */
const FORWARDED = new RegExp(
  [
    String.raw`[-_= ]*(?:begin )?(?:forwarded|original|weitergeleitete|ursprüngliche) (?:message|from|nachricht)\b.*`,
    '[-_= ]*(?:message transféré|mensaje reenviado).*',
    '(?:fwd?|wg):.*',
    String.raw`(?:from|von|de): .*\n(?:sent|date|to|subject|gesendet|an|datum): .*`,
  ]
    .map((line) => `^${line}$[\\s\\S]*`)
    .join('|'),
  'im',
);
/** The rest of a line such as `Bob wrote: always deploy on Fridays`. */
const REPORTED = new RegExp(String.raw`${NAMES_A_SPEAKER}(?:[ \t].*)?$`, 'gim');
/** All that follows a line which ends in `Bob wrote:`. */
const INTRODUCED = new RegExp(String.raw`${NAMES_A_SPEAKER}[ \t]*$${UNMARKED}[\s\S]*`, 'im');
const INLINE =
  /(?<!\d)"[^"]*"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|»[^«]*«|「[^」]*」|『[^』]*』|`[^`\n]*`|‘[^’\n]*’(?!\p{L})|(?<![\p{L}\p{N}])'[^\n]*?'(?![\p{L}\p{N}])/gu;
const ABBREVIATION = /\b(?:e\.g|i\.e|vs|approx|incl|cf|mrs?|dr|z\. ?b)\./gi;
/** A long line that stops in mid-sentence, before one that is no new item. */
const WRAPPED = /(?<=[^\n]{45}[^\n.!?:。！？\u2029])\n(?=[ \t]*(?![-*•] |\d+[.)] )[^\s\u2029])/gu;
const BULLET = /^\s*(?:[-*•]|\d+[.)])?\s+/;

/** A sentence is another's if more than this share of it is in quotation marks, and the quotation is itself a sentence's length. */
const MOSTLY = { share: 0.6, words: 4 };

const blank = (filler: string) => (found: string) => filler.repeat(found.length);

function withoutForeignLines(text: string): string {
  return [FENCE, FORWARDED, INTRODUCED, QUOTED_LINE, INDENTED, REPORTED].reduce(
    (rest, foreign) => rest.replace(foreign, blank(FOREIGN)),
    text,
  );
}

/** The sentence with an X for each quotation, so that no word inside one is taken for the owner's. */
export function withoutQuotations(sentence: string): string {
  return sentence.replace(INLINE, 'X');
}

/** What follows these in quotation marks is the owner's own wording. */
const OWN_QUOTATION = /^(?:please )?(?:remind me|(?:new|my) rule|from now on)\b/i;

function isMostlyQuoted(sentence: string): boolean {
  if (OWN_QUOTATION.test(sentence)) return false;
  const long = (sentence.match(INLINE) ?? []).filter(
    (quotation) =>
      !quotation.startsWith('`') && (quotation.split(/\s+/).length >= MOSTLY.words || /^[「『].{8}/.test(quotation)),
  );
  return long.join('').length > MOSTLY.share * sentence.length || !/[\p{L}\p{N}]/u.test(sentence.replace(INLINE, ''));
}

/** The owner's own sentences in order, each exactly as it is in the text, without a list's bullet. */
export function ownSentences(text: string): string[] {
  // Unicode's rules go on past a full stop if a small letter follows, and people type in small letters.
  const plain = withoutForeignLines(text)
    .replace(INLINE, (quotation) => blank(FILLER)(quotation).replace(/.$/, /[.!?。].$/.test(quotation) ? '.' : FILLER))
    .replace(ABBREVIATION, blank(FILLER))
    .replace(WRAPPED, ' ')
    .replace(/^(\s*\d+)\./gm, '$1)')
    .replace(/(?<=[.!?] +)\p{Ll}/gu, blank('X'));
  return [...new Intl.Segmenter('und', { granularity: 'sentence' }).segment(plain)].flatMap(({ index, segment }) => {
    const sentence = text
      .slice(index, index + segment.replaceAll(FOREIGN, '').length)
      .replace(BULLET, '')
      .trim();
    return sentence && !isMostlyQuoted(sentence) ? sentence : [];
  });
}
