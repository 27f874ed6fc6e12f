// Finds identifiers, the words that are useless unless exact: paths, addresses, names in code, versions and ids.

const WAKE_ID = /(?<!\d)\d{8}-(?:\d{4}-[0-9a-f]{4}|bank-[0-9a-f]{12})(?![0-9a-z])/g;

const WORD = /(?:(?<![\w/])(?:~|\.\.?)?\/|(?<![\w-])--|(?<!\w)[#$])?\w[\w~./:@#%+=?&-]{0,499}/g;
const QUOTED = /`([^`\s]{3,500})`/g;

const SHAPES = [
  /^[a-z]+:\/\//i,
  /^(~|\.\.?)?\/[\w.]/,
  /^--[a-z]{2}/,
  /^#\d{2}/,
  /^\$[A-Z]{2}/,
  /[a-z\d]_[a-z\d]/i,
  // A file or a host, and not "e.g." or a sentence that lacks a space.
  /[\w-]{2}\.[a-z][a-z\d]{1,7}(?=$|[/:])/,
  /^\d+\.\d+\.\d+/,
  /^(?=.*[a-f])(?=.*\d)[0-9a-f]{7,}$/,
  /^[a-z]{2,}[A-Z][a-z]{2}/,
  // Such as db-01, OD-001, ec2-west or v2.3, and not "top-10" or "Q3".
  /^[A-Za-z][\w-]*?([a-z]\d[\w-]|-0\d|-\d{3}|-v\d|[A-Z]{2}-\d|\d\.\d)/,
  /^v\d+\.\d/,
  // Such as src/app-v2, and not "and/or" or "24/7".
  /^[a-z][\w.-]*\/([\w.-]*\/$|$|[\w./-]*\d)/i,
];

/** Ordinary words that look like identifiers: Node.js, mid-2026, Q4-2026, SHA-256. */
const PROSE = /^([A-Z][a-z]+\.js|([a-z]{2,5}|[QH]\d|FY)-(19|20)\d\d|(SHA|UTF|ISO|AES|RSA|RFC|COVID|HTTP|TLS)-[\d.]+)$/;

export function citedIn(text: string): string[] {
  return [...new Set(text.match(WAKE_ID))];
}

export function identifiersIn(text: string): string[] {
  const prose = text.replace(/\[\[[^\]\n]{0,300}\]\]/g, ' ').replace(WAKE_ID, ' ');
  const words = [...prose.matchAll(WORD)]
    .map(([word]) => word.replace(/[.:?=&#_-]{1,20}$/, ''))
    .filter((word) => SHAPES.some((shape) => shape.test(word)) && !PROSE.test(word));
  const quoted = [...prose.matchAll(QUOTED)].flatMap(([, word = '']) =>
    /^[\w~./@-]+$/.test(word) && /\w[-_/.]\w|[a-z]\d/.test(word) ? word : [],
  );
  return [...new Set([...words, ...quoted])];
}

/**
 * Whether the source has the identifier: exactly, as the start of a longer hash, or as a folder and a file that both
 * occur.
 */
export function occursIn(identifier: string, source: string): boolean {
  const [, folder, file] = /^([^:]{2,})\/([\w-]+\.\w+)$/.exec(identifier) ?? [];
  const isHashStart = /^[0-9a-f]{7,}$/.test(identifier) && new RegExp(`\\b${identifier}[0-9a-f]`).test(source);
  const isJoined = () => Boolean(folder && file && occursWhole(folder, source) && occursWhole(file, source));
  return occursWhole(identifier, source) || isHashStart || isJoined();
}

/** `/srv/app` is in `/srv/app/logs`, and not in `/srv/app_v2` or `/srv/app.old`. */
function occursWhole(identifier: string, source: string): boolean {
  const word = identifier.replace(/(?<=.)\/$/, '').replace(/^(\.\/|#|\$|v(?=\d))/, '');
  for (let at = source.indexOf(word); at >= 0; at = source.indexOf(word, at + 1)) {
    const before = source.slice(Math.max(0, at - 2), at);
    const after = source.slice(at + word.length, at + word.length + 2);
    const runsOn = /^\d/.test(word) ? /\d\.?$|[^\Wv]$/ : /\w-?$/;
    if (!runsOn.test(before) && !/^(\w|[.-]\w)/.test(after)) return true;
  }
  return false;
}

/** The owner's messages that a note names, and the directives that `remember` has listed as its source. */
export function ownerSourcesIn(text: string): string[] {
  const listed = /^told:.*(?:\n\s+- .*)*/m.exec(text)?.[0].match(/\bOD-\d+\b/g) ?? [];
  return [...new Set([...(text.match(/\b(?:M-[0-9a-f]{6}|C-[0-9a-f]{8})\b/g) ?? []), ...listed])];
}
