// Finds and rewrites `[[wiki links]]` in Markdown.
import { stemOf } from './tiers.ts';
import { fold } from './words.ts';

/** Code is matched only so that it can be passed over. After the target may come `#heading` and `|label`. */
const LINK =
  /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|`[^`\n]*`|\[\[([^[\]\n|#]{1,200}?)((?:\\?\||#)[^[\]\n]{0,300})?\]\]/gm;
const ATTACHMENT = /\.(png|jpe?g|gif|svg|webp|pdf|mp[34]|canvas|base)$/i;

/** Names that differ only in case, accents or what stands between their words are one name. */
export function keyOf(name: string): string {
  const stem = stemOf(name.trim());
  if (/^[a-z0-9]+(-[a-z0-9]+)*$/.test(stem)) return stem;
  return (
    fold(stem)
      .replace(/[^\p{L}\p{N}\p{M}+]+/gu, '-')
      .replace(/^-|-$/g, '') || stem
  );
}

/** The text with each link put through `change`, which returns what is to stand there, or undefined to leave it. */
export function changeLinks(text: string, change: (target: string, rest: string) => string | undefined): string {
  if (!text.includes('[[')) return text;
  return text.replace(LINK, (whole, _fence, target?: string, rest = '') => {
    const name = target?.trim();
    return (name && !ATTACHMENT.test(name) ? change(name, rest) : undefined) ?? whole;
  });
}

export function linksIn(text: string): string[] {
  const targets = new Set<string>();
  changeLinks(text, (target) => void targets.add(target));
  return [...targets];
}
