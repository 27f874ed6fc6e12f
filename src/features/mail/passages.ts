// Whole sentences of an owner's message, with what they need around them to keep their meaning.
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { lastingSentences } from './cues.ts';
import { ownSentences } from './own-words.ts';

/** The sentences of one message that may become a rule. A directive or a suggestion is made of a passage. */
export interface Passage {
  /** The sentences, exactly as the owner typed them. */
  text: string;
  /** The same sentences, each on one line. */
  sentences: string[];
  /** The paragraph around the sentences, if it has more than they do. Other people's text in it is left out. */
  paragraph?: string;
}

interface Sentence {
  text: string;
  /** The text between this sentence and the one before. */
  gap: string;
  index: number;
  paragraph: number;
  /**
   * The sentence's lead: the line ending in a colon that introduces it. Without "Never do these:", an item says the
   * opposite.
   */
  lead?: Sentence;
}

const BULLET = /^[ \t]*(?:[-*•]|\d+[.)])[ \t]+/gm;
const BLANK_LINE = /\n\s*\n/;

/**
 * A key for comparing sentences that ignores case, spacing and punctuation. What is filed is always the owner's
 * spelling.
 */
function sentenceKey(text: string): string {
  return text
    .normalize('NFKC')
    .replace(BULLET, '')
    .toLowerCase()
    .replace(/(?<!\d)[.,]|[.,](?!\d)|(?![.,%])[\s\p{P}\p{C}`]/gu, '');
}

const isLead = (sentence: string) => /[:：][*_]*$/.test(sentence);

const isSpacing = (gap: string) => gap.replace(BULLET, '').trim() === '';

function readSentences(message: string): Sentence[] {
  const all: Sentence[] = [];
  let end = 0;
  for (const text of ownSentences(message)) {
    const start = Math.max(end, message.indexOf(text, end));
    const gap = message.slice(end, start);
    const last = all.at(-1);
    const isItem = /\n[ \t]*(?:[-*•]|\d+[.)])[ \t]+$/.test(gap);
    const isSameParagraph =
      last && (!BLANK_LINE.test(gap) || (isSpacing(gap) && (isLead(last.text) || (isItem && last.lead))));
    const lead = isSameParagraph && !isLead(text) ? (isLead(last.text) ? last : last.lead) : undefined;
    all.push({ text, gap, index: all.length, paragraph: (last?.paragraph ?? 0) + Number(!isSameParagraph), lead });
    end = start + text.length;
  }
  return all;
}

function joinSentences(sentences: Sentence[], omission: string): string {
  const parts = sentences.map(({ text, gap, index }, at) => {
    if (at === 0) return text;
    return (sentences[at - 1]?.index === index - 1 && isSpacing(gap) ? gap : omission) + text;
  });
  return parts.join('');
}

function passageOf(all: Sentence[], chosen: Sentence[]): Passage {
  const sentences = all.filter((each) => chosen.some((one) => one === each || one.lead === each));
  const around = all.filter((each) => sentences.some(({ paragraph }) => paragraph === each.paragraph));
  return {
    text: joinSentences(sentences, '\n'),
    sentences: sentences.map(({ text }) => text.replace(/\s*\n\s*/g, ' ')),
    ...(around.length > sentences.length && { paragraph: joinSentences(around, '\n[…]\n') }),
  };
}

/** The sentences, in their order, that together are these words. */
function match(all: Sentence[], words: string): Sentence[] | undefined {
  const wanted = sentenceKey(words);
  const reached = new Map<number, Sentence[]>([[0, []]]);
  for (const sentence of all) {
    const key = sentenceKey(sentence.text);
    for (const [length, earlier] of [...reached])
      if (key && wanted.startsWith(key, length) && !reached.has(length + key.length))
        reached.set(length + key.length, [...earlier, sentence]);
  }
  return wanted ? reached.get(wanted.length) : undefined;
}

export function findPassage(message: string, words: string): Passage | undefined {
  const all = readSentences(message);
  const chosen = match(all, words);
  if (!chosen) return undefined;
  // A lead alone means all that comes under it.
  const leads = chosen.filter((each) => !chosen.some(({ lead }) => lead === each));
  return passageOf(all, [...chosen, ...all.filter(({ lead }) => lead && leads.includes(lead))]);
}

/** Why `findPassage` found nothing in any of these messages. */
export function passageRefusal(messages: string[], words: string, where: string): Refusal {
  const wanted = sentenceKey(words);
  const whole = messages.flatMap(ownSentences).find((sentence) => wanted && sentenceKey(sentence).includes(wanted));
  if (whole)
    return new Refusal(
      'That is only part of a sentence, so nothing was filed.',
      `If the whole is a rule, give it whole: ${oneLine(whole, 600)}`,
    );
  if (wanted && messages.some((message) => sentenceKey(message).includes(wanted)))
    return new Refusal(
      `Those words are in ${where}, but not as whole sentences of the owner's own, so nothing was filed.`,
      'Quoted, fenced or forwarded text is no rule. If the owner seems to want it as one, ask them.',
    );
  return new Refusal(
    `Those words are not in ${where}, so nothing was filed.`,
    "Copy one or more whole sentences of the owner's, without rewording or translating them.",
  );
}

/** A passage for each paragraph that has words which sound lasting. With `isAll`, any words count. */
export function lastingPassages(message: string, isAll = false): Passage[] {
  const all = readSentences(message);
  const lasting = new Set(lastingSentences(message));
  const chosen = all.filter(({ text, lead }) => isAll || lasting.has(text) || (lead && lasting.has(lead.text)));
  return [...Map.groupBy(chosen, ({ paragraph }) => paragraph).values()].map((some) => passageOf(all, some));
}

/** The sentences that none of the texts says. An item counts as said only together with its lead. */
export function sentencesNotIn(texts: string[], sentences: string[]): string[] {
  const keySets = texts.map((text) => new Set([text, ...text.split('\n'), ...ownSentences(text)].map(sentenceKey)));
  const left = sentences.filter((sentence, at) => {
    const lead = sentences.slice(0, at).findLast(isLead);
    const keys = [sentence, ...(lead && !isLead(sentence) ? [lead] : [])].map(sentenceKey);
    const hasItems = isLead(sentence) && at < sentences.length - 1;
    return hasItems || !keySets.some((textKeys) => keys.every((key) => textKeys.has(key)));
  });
  const isEmptied = (sentence: string, at: number) =>
    isLead(sentence) && sentence !== sentences.at(-1) && isLead(left[at + 1] ?? ':');
  return left.filter((sentence, at) => !isEmptied(sentence, at));
}
