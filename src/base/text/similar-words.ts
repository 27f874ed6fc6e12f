// How alike two short texts are, such as two rules of the owner's.

/**
 * Whether two texts differ at most in case, spacing and final punctuation. Any other difference may change the meaning.
 */
export function sameWords(one: string, other: string): boolean {
  const plain = (text: string) =>
    text
      .normalize('NFKC')
      .toLowerCase()
      .replace(/\s+/g, ' ')
      .replace(/[.!。 ]{1,20}$/, '')
      .trim();
  return plain(one) === plain(other);
}

const FILLER = new Set(
  'a again all an and are as at be by can could do for from i in is it me my of on or our please should so that the this to we will with would you your'.split(
    ' ',
  ),
);

function stems(text: string): Set<string> {
  const words =
    text
      .normalize('NFKC')
      .toLowerCase()
      .match(/\p{sc=Han}|[\p{L}\p{N}]+/gu) ?? [];
  return new Set(
    words.filter((word) => !FILLER.has(word)).map((word) => word.replace(/(?<=.{3})(ing|ed|es|s|e)$/, '')),
  );
}

const FORBIDS = /\b(not?|never|stop|avoid|without|dont)\b|n['’]t\b/i;

function shareOf(mine: Set<string>, theirs: Set<string>): number {
  const shared = [...mine].filter((stem) => theirs.has(stem)).length;
  return shared < 2 ? 0 : (2 * shared) / (mine.size + theirs.size);
}

/** The share of their meaningful words that two texts have in common, from 0 to 1. A rule and its opposite share none. */
export function overlap(one: string, other: string): number {
  return FORBIDS.test(one) === FORBIDS.test(other) ? shareOf(stems(one), stems(other)) : 0;
}

/** Words that any rule may have, whatever its subject. */
const RULE_WORDS =
  /\b(from (now|here|today) on|going forward|in (the )?future|any ?(more|longer)|make sure|remember|always|never|ever|every|each|not?|stop|avoid|must|may|only|now|keep|dont|\w+n['’]t)\b/gi;

/** As `overlap`, for the subjects of two rules. A rule and its opposite have the same subject, and score 1. */
export function sharedSubject(one: string, other: string): number {
  return shareOf(stems(one.replace(RULE_WORDS, ' ')), stems(other.replace(RULE_WORDS, ' ')));
}
