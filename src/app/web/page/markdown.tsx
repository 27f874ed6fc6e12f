// Markdown becomes elements from a short list, and never HTML. An image or a link is shown as its words and address.
import MarkdownIt, { type Token } from 'markdown-it';
import { type ComponentChild, Fragment, h } from 'preact';
import { useMemo } from 'preact/hooks';
import { linkTo } from './context.ts';

// The definition of a reference would be left out of the page, with whatever it says.
const parser = new MarkdownIt({ html: false }).disable('reference');
// The address is only ever text, and should be shown as it was written.
parser.validateLink = () => true;
parser.normalizeLink = (address) => address;

const TAGS = new Set('p ul ol li blockquote em strong s table thead tbody tr th td'.split(' '));
const NOTE_LINK = /\[\[([^[\]\n|#]{1,200}(?:[|#][^[\]\n]{0,300})?)\]\]/;

function withNoteLinks(text: string): ComponentChild[] {
  return text
    .split(NOTE_LINK)
    .map((part, index) =>
      index % 2 ? h('a', { href: linkTo('memory', part.replace(/[|#].*/, '').trim()) }, part) : part,
    );
}

const targetOf = (token: Token, name: 'src' | 'href') => [token.attrGet(name), token.attrGet('title')].join(' ').trim();

function leaf(token: Token): ComponentChild {
  const { type, content, children } = token;
  if (type === 'inline') return build(children ?? []);
  if (type === 'image')
    return (
      <span class="quiet">
        [image {content}: {targetOf(token, 'src')}]
      </span>
    );
  if (type === 'code_inline') return <code>{content}</code>;
  if (type === 'fence' || type === 'code_block') return <pre>{content}</pre>;
  if (type === 'hardbreak') return <br />;
  if (type === 'hr') return <hr />;
  return type === 'softbreak' ? '\n' : withNoteLinks(content);
}

function branch(token: Token, children: ComponentChild[]): ComponentChild {
  if (token.type === 'heading_open') return <h4>{children}</h4>;
  if (token.type === 'link_open' && token.markup !== 'autolink')
    return [children, h('span', { class: 'quiet' }, ` (${targetOf(token, 'href')})`)];
  if (token.hidden || !TAGS.has(token.tag)) return h(Fragment, null, children);
  return h(token.tag, token.tag === 'ol' ? { start: Number(token.attrGet('start') ?? 1) } : {}, children);
}

function build(tokens: Token[]): ComponentChild[] {
  const open: [Token, ComponentChild[]][] = [];
  let children: ComponentChild[] = [];
  for (const token of tokens) {
    if (token.nesting === 1) {
      open.push([token, children]);
      children = [];
    } else if (token.nesting === 0) children.push(leaf(token));
    else {
      const [opening, siblings] = open.pop() as [Token, ComponentChild[]];
      siblings.push(branch(opening, children));
      children = siblings;
    }
  }
  return children;
}

export function Markdown({ text }: { text: string }) {
  return <div class="prose">{useMemo(() => build(parser.parse(text, {})), [text])}</div>;
}
