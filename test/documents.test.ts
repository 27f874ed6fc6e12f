import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { readDocument, readPlainFields, writeDocument } from '../src/home/document.ts';
import { decodeText, tidy } from '../src/home/text.ts';

test('an unquoted colon in a value loads', () => {
  expect(readDocument('---\ntitle: Plan: phase 2\n---\nBody')).toMatchObject({
    fields: { title: 'Plan: phase 2' },
    body: 'Body',
  });
});

test('the writer quotes what YAML would misread', () => {
  const fields = { a: 'x: y', b: '# not a comment', c: 'no', d: '007', e: 'one\n---\ntwo' };
  expect(readDocument(writeDocument(fields, '---\nbody')).fields).toEqual(fields);
  expect(writeDocument(fields, '')).toContain('c: "no"');
});

test('whatever is written is read back', async () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...'-\n :#"\'a\t.\u2028'), maxLength: 100, size: 'max' }),
  );
  await fc.assert(
    fc.property(text, text, (value, body) => {
      const stored = decodeText(Buffer.from(writeDocument({ value }, tidy(body))));
      expect(readDocument(stored)).toMatchObject({ fields: { value }, body: tidy(body) });
    }),
    { numRuns: 3000, seed: 1 },
  );
});

test('broken front matter is named, and the text is kept', () => {
  expect(readDocument('---\na: [1\n---\nBody')).toMatchObject({
    problem: expect.stringContaining('line'),
    body: expect.stringContaining('Body'),
  });
  expect(readDocument('---\na: 1\nBody').problem).toContain('no closing');
});

test('text reads the same however it was saved', () => {
  const text = 'café\nsecond\n';
  const crlf = text.replaceAll('\n', '\r\n');
  const wide = Buffer.from(`\uFEFF${crlf}`, 'utf16le');
  for (const bytes of [Buffer.from(`\uFEFF${crlf}`), wide, Buffer.from(wide).swap16(), Buffer.from(text, 'latin1')]) {
    expect(decodeText(bytes)).toBe(text);
  }
});

test('the quick reader of front matter agrees with YAML wherever it answers', () => {
  const piece = fc.constantFrom(
    ...'a Z 0 1 0x1 true false null ~ : # " \' [ { , - . é 猫 \\ & * ! | 2026-03-14'.split(' '),
    ' ',
    '\t',
    '\u00a0',
  );
  const line = fc.tuple(fc.constantFrom('name', 'true', 'a-b', 'constructor'), fc.array(piece, { maxLength: 5 }));
  let answered = 0;
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 2 }), (lines) => {
      const source = lines.map(([name, value]) => `${name}: ${value.join('')}\n`).join('');
      const fields = readPlainFields(source);
      if (!fields) return;
      answered++;
      expect(fields).toEqual(parse(source));
    }),
    { numRuns: 30_000 },
  );
  expect(answered).toBeGreaterThan(100);
});
