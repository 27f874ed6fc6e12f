// Recognises placeholders: what documentation writes where a credential would go. A placeholder has a credential's
// shape, but is no secret.

/** `$NAME`, `${NAME}`, `%NAME%`, `<password>`, `[YOUR-PASSWORD]`, `{{ token }}` and `***`. */
const GAP = /^(\$[A-Z_][A-Z\d_]*|\$[a-z_]+|\$\{\w+\}|%\w+%|%s|[<[]\D+[>\]]|\$?\{\D+\}|[*.…]+|[xX]{3,})$/;

/** One of these among plain words makes a placeholder, as in `sk-proj-your-key-goes-here`. */
const PLACEHOLDER_WORD = /^(your|redacted|placeholder|example|changeme|insert|replace)$/;
/** These words make a placeholder only if it has no others, as in `DB_PASSWORD`. */
const CREDENTIAL_WORD =
  /^(my|db|api|app|bot|user|access|auth|personal|github|gitlab|change|me|here|xox[a-z]|(my|your|some)?(pass(word|wd)?|pwd|token|secret|key))$/;

/** The most that a format's fixed prefix takes, such as `sk-ant-api03-`, without its separators. */
const PREFIX_LENGTH = 10;

function isPlaceholderPhrase(value: string): boolean {
  // A variable's name.
  if (/^([A-Z]{2,12}_)+(PASSWORD|TOKEN|SECRET|KEY)$/.test(value)) return true;
  const words = value
    .replace(/^sk-ant-\w+?-/, '')
    .replace(/([a-z]{2})([A-Z][a-z])/g, '$1-$2')
    .split(/[-_. ]+/);
  if (!words.every((word) => /^([A-Z]?[a-z]{1,14}|[A-Z]{1,14})$/.test(word))) return false;
  const lower = words.map((word) => word.toLowerCase());
  return lower.some((word) => PLACEHOLDER_WORD.test(word)) || lower.every((word) => CREDENTIAL_WORD.test(word));
}

/** A prefix, and then only filler, as in `ghp_xxxx…` and `xoxb-0000-0000-XXXX…`. */
function isPrefixAndFiller(value: string): boolean {
  const rest = value.replace(/[xX]{4,}|0{4,}|\*{4,}/g, '');
  return value.length - rest.length >= 12 && rest.replace(/[^a-z\d]/gi, '').length <= PREFIX_LENGTH;
}

/** Whether the text only stands for a value that is given elsewhere, as `$TOKEN` does, and so has nothing to hide. */
export function isGap(value: string): boolean {
  return GAP.test(value);
}

/** Whether this token, password, URL with a password or private key holds only a placeholder. */
export function isPlaceholder(found: string): boolean {
  const login = /^[\w+:.-]+:\/\/([^:/@\s]*):([^@\s]+)@/.exec(found);
  // Some services take a key as the user's name, with any password.
  if (login) return !/^(?=.*\d)[\w-]{16,}$/.test(login[1] ?? '') && isPlaceholder(login[2] ?? '');
  const value = found.replace(/^(-----BEGIN [A-Z ]+-----|https:\/\/hooks\.slack\.com\/\w+\/)|\\n/g, '').trim();
  return isGap(value) || isPlaceholderPhrase(value) || isPrefixAndFiller(value) || /^A[KS]IA\w{9}EXAMPLE$/.test(value);
}
