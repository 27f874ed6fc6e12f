// A file in a home has several writers: UTF-8 may follow an owner's Windows-1252, and a kill can leave half a character.
import { isUtf8 } from 'node:buffer';
import { decodeText } from './text.ts';

/** Whether it starts with the byte order mark of UTF-16. */
export function isWide(bytes: Buffer): boolean {
  return ['fffe', 'feff'].includes(bytes.toString('hex', 0, 2));
}

/** Lines with one character for each byte, so that they can be compared before they are decoded. */
export function rawLines(bytes: Buffer): string[] {
  return bytes.toString('latin1').split(/\r\n?|\n/);
}

export function decodeRaw(raw: string): string {
  return decodeText(Buffer.from(raw, 'latin1'));
}

/** The text of a file in a home. What one writer did to one line does not change how the others are read. */
export function decodeMixed(bytes: Buffer): string {
  const isWhole = isUtf8(bytes) || isWide(bytes) || bytes.includes(0);
  return isWhole ? decodeText(bytes) : rawLines(bytes).map(decodeRaw).join('\n');
}
