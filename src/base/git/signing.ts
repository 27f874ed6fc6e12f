// SSH signatures (OpenSSH's PROTOCOL.sshsig) with Ed25519 keys. Git signs only through `ssh-keygen`, which an owner
// would then need to have installed. The tests check these signatures against it.
import {
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  hash,
  type KeyObject,
  sign,
  verify,
} from 'node:crypto';

const TYPE = 'ssh-ed25519';
const BEGIN = '-----BEGIN SSH SIGNATURE-----';
const END = '-----END SSH SIGNATURE-----';
export const PUBLIC_KEY = /^ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI[\w+/]{43}$/;

/** SSH's wire encoding: each part follows its length, a 32-bit integer. */
function encodeWire(...parts: (string | Buffer)[]): Buffer {
  return Buffer.concat(
    parts.flatMap((part) => {
      const bytes = Buffer.from(part);
      const length = Buffer.alloc(4);
      length.writeUInt32BE(bytes.length);
      return [length, bytes];
    }),
  );
}

const signedData = (purpose: string, message: Buffer) =>
  Buffer.concat([Buffer.from('SSHSIG'), encodeWire(purpose, '', 'sha512', hash('sha512', message, 'buffer'))]);

const signatureBlob = (key: Buffer, purpose: string, signature: Buffer) =>
  Buffer.concat([Buffer.from('SSHSIG\0\0\0\x01'), encodeWire(key, purpose, '', 'sha512', encodeWire(TYPE, signature))]);

/** What comes before an Ed25519 key's 32 bytes, in PKCS #8. */
const KEY_PREFIX = '302e020100300506032b657004220420';

/** A private key in PEM form. A key made from a `seed` is the same each time, and so is no secret. */
export function newPrivateKey(seed?: string): string {
  const key =
    seed === undefined
      ? generateKeyPairSync('ed25519').privateKey
      : createPrivateKey({ key: Buffer.from(KEY_PREFIX + hash('sha256', seed), 'hex'), format: 'der', type: 'pkcs8' });
  return key.export({ format: 'pem', type: 'pkcs8' }).toString();
}

/** Signs commits and other messages with one private key. `isSignedBy` and `isCommitSignedBy` check the signatures. */
export class Signer {
  /** In OpenSSH's form. */
  readonly publicKey: string;
  readonly #key: KeyObject;
  readonly #wire: Buffer;

  constructor(privateKey: string) {
    this.#key = createPrivateKey(privateKey);
    this.#wire = encodeWire(
      TYPE,
      Buffer.from(createPublicKey(this.#key).export({ format: 'jwk' }).x ?? '', 'base64url'),
    );
    this.publicKey = `${TYPE} ${this.#wire.toString('base64')}`;
  }

  /** A signature that was made for one purpose is void for any other. */
  sign(purpose: string, message: string): string {
    const blob = signatureBlob(this.#wire, purpose, sign(null, signedData(purpose, Buffer.from(message)), this.#key));
    return [BEGIN, ...(blob.toString('base64').match(/.{1,70}/g) ?? []), END].join('\n');
  }

  /** A commit object with git's `gpgsig` header. */
  signCommit(commit: string): string {
    const end = commit.indexOf('\n\n');
    return `${commit.slice(0, end)}\ngpgsig ${this.sign('git', commit).replaceAll('\n', '\n ')}${commit.slice(end)}`;
  }
}

/**
 * Signers by private key. Parsing a key is slow, a wake needs its home's key many times, and one process may run many
 * homes.
 */
const signers = new Map<string, Signer>();
const SIGNERS_KEPT = 256;

export function signerFor(privateKey: string | undefined): Signer | undefined {
  try {
    if (!privateKey) return undefined;
    if (signers.size > SIGNERS_KEPT) signers.clear();
    if (!signers.has(privateKey)) signers.set(privateKey, new Signer(privateKey));
    return signers.get(privateKey);
  } catch {
    return undefined;
  }
}

export function isSignedBy(publicKey: string, purpose: string, message: Buffer, armored: string): boolean {
  if (!PUBLIC_KEY.test(publicKey)) return false;
  const key = Buffer.from(publicKey.slice(TYPE.length + 1), 'base64');
  const blob = Buffer.from(armored.replace(BEGIN, '').replace(END, ''), 'base64');
  const signature = blob.subarray(-64);
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: key.subarray(-32).toString('base64url') };
  return (
    blob.equals(signatureBlob(key, purpose, signature)) &&
    verify(null, signedData(purpose, message), createPublicKey({ key: jwk, format: 'jwk' }), signature)
  );
}

export function isCommitSignedBy(publicKey: string, commit: Buffer): boolean {
  const text = commit.toString('latin1');
  const header = /^gpgsig (.*\n(?: .*\n)*)/m.exec(text.slice(0, text.indexOf('\n\n') + 1));
  if (!header) return false;
  const rest = Buffer.concat([commit.subarray(0, header.index), commit.subarray(header.index + header[0].length)]);
  return isSignedBy(publicKey, 'git', rest, header[1] ?? '');
}

/** As `ssh-keygen -l` shows it. */
export function fingerprintOf(publicKey: string): string {
  return `SHA256:${hash('sha256', Buffer.from(publicKey.slice(TYPE.length + 1), 'base64'), 'base64').replace(/=+$/, '')}`;
}
