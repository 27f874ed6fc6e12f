// Whole sentences of an owner's message, with what they need around them to keep their meaning.
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { lastingSentences } from './cues.ts';
import { ownSentences } from './own-words.ts';

export interface Passage {
  /** The owner's own characters. */
  text: string;
  /** The same, each on one line. */
  sentences: string[];
  /** The paragraph that they stand in, if that says more. Others' text in it is left out. */
  paragraph?: string;
}

interface Sentence {
  text: string;
  /** What stands between it and the sentence before. */
  gap: string;
  index: number;
  paragraph: number;
  /** The line with a colon that it comes under. Without "Never do these:", an item says the opposite. */
  lead?: Sentence;
}

const BULLET = /^[ \t]*(?:[-*•]|\d+[.)])[ \t]+/gm;
const BLANK_LINE = /\n\s*\n/;

/** Two spellings with one key differ only in case, spacing or punctuation. What is filed is always the owner's. */
export function sentenceKey(text: string): string {
  return text
    .normalize('NFKC')
    .replace(BULLET, '')
    .toLowerCase()
    .replace(/(?<!\d)[.,]|[.,](?!\d)|(?![.,%])[\s\p{P}\p{C}`]/gu, '');
}

export const isLead = (sentence: string) => /[:：][*_]*$/.test(sentence);

const isSpacing = (gap: string) => gap.replace(BULLET, '').trim() === '';

function readSentences(message: string): Sentence[] {
  const all: Sentence[] = [];
  let end = 0;
  for (const text of ownSentences(message)) {
    const start = Math.max(end, message.indexOf(text, end));
    const [gap, last] = [message.slice(end, start), all.at(-1)];
    const isItem = /\n[ \t]*(?:[-*•]|\d+[.)])[ \t]+$/.test(gap);
    const goesOn = last && (!BLANK_LINE.test(gap) || (isSpacing(gap) && (isLead(last.text) || (isItem && last.lead))));
    const lead = goesOn && !isLead(text) ? (isLead(last.text) ? last : last.lead) : undefined;
    all.push({ text, gap, index: all.length, paragraph: (last?.paragraph ?? 0) + Number(!goesOn), lead });
    end = start + text.length;
  }
  return all;
}

function spell(sentences: Sentence[], omission: string): string {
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
    text: spell(sentences, '\n'),
    sentences: sentences.map(({ text }) => text.replace(/\s*\n\s*/g, ' ')),
    ...(around.length > sentences.length && { paragraph: spell(around, '\n[…]\n') }),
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
export function notOwnWords(messages: string[], words: string, where: string): Refusal {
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

/** One for each paragraph that has words which sound lasting. With `isAll`, any words count. */
export function lastingPassages(message: string, isAll = false): Passage[] {
  const [all, lasting] = [readSentences(message), new Set(lastingSentences(message))];
  const chosen = all.filter(({ text, lead }) => isAll || lasting.has(text) || (lead && lasting.has(lead.text)));
  return [...Map.groupBy(chosen, ({ paragraph }) => paragraph).values()].map((some) => passageOf(all, some));
}

/** Those of these sentences that none of the texts says. An item counts as said only together with its lead. */
export function notSaidIn(texts: string[], sentences: string[]): string[] {
  const keySets = texts.map((text) => new Set([text, ...text.split('\n'), ...ownSentences(text)].map(sentenceKey)));
  const left = sentences.filter((sentence, at) => {
    const lead = sentences.slice(0, at).findLast(isLead);
    const keys = [sentence, ...(lead && !isLead(sentence) ? [lead] : [])].map(sentenceKey);
    const hasItems = isLead(sentence) && at < sentences.length - 1;
    return hasItems || !keySets.some((said) => keys.every((key) => said.has(key)));
  });
  const isEmptied = (sentence: string, at: number) =>
    isLead(sentence) && sentence !== sentences.at(-1) && isLead(left[at + 1] ?? ':');
  return left.filter((sentence, at) => !isEmptied(sentence, at));
}
