import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { editMatter, readDocument, writeDocument } from '../../src/base/text/document.ts';
import { decodeText, tidy } from '../../src/base/text/text.ts';

const awkward = fc.string({ unit: fc.constantFrom(...'-\n :#"\'a1\t.,[{é\\'), maxLength: 12 });
const scalar = fc.oneof(awkward, fc.constantFrom('no', 'null', '007', '1e3', '2026-03-14'), fc.integer(), fc.boolean());
const name = fc.constantFrom('name', 'description', 'title', 'status', 'after', 'on', 'superseded-by', 'x_1');
const someFields = fc.dictionary(name, fc.oneof(scalar, fc.constant(null), fc.array(scalar, { maxLength: 3 })), {
  minKeys: 1,
  noNullPrototype: true,
});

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

test('fields of any shape are read back, however an editor has saved the file since', async () => {
  const wide = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  const encoding = fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\uFEFF${text}`),
    (text) => Buffer.from(text, 'latin1'),
    wide,
    (text) => wide(text).swap16(),
  );
  await fc.assert(
    fc.property(someFields, awkward, fc.constantFrom('\n', '\r\n', '\r'), encoding, (fields, body, ending, encode) => {
      const read = readDocument(decodeText(encode(writeDocument(fields, tidy(body)).replaceAll('\n', ending))));
      expect([read.fields, read.body, read.problem]).toEqual([fields, tidy(body), undefined]);
    }),
    { numRuns: 300, seed: 1 },
  );
});

test('an edit changes the fields that it names, and leaves the others as they were typed', async () => {
  const typed = ['zip: 02134\n', '# A comment\nwho: "Ann"  # hers\n', 'tags:\n- a\n- b\n', 'poem: |\n  name: x\n'];
  const changes = fc.dictionary(name, fc.option(scalar, { nil: undefined }), { noNullPrototype: true });
  await fc.assert(
    fc.property(fc.shuffledSubarray(typed), someFields, changes, (own, fields, changed) => {
      const matter = own.join('') + readDocument(writeDocument(fields, '')).matter;
      const edited = editMatter(matter, changed);
      const fieldsOf = (source) => readDocument(`---\n${source}---\n`).fields;
      expect(fieldsOf(edited)).toEqual({ ...fieldsOf(matter), ...changed });
      expect(edited.startsWith(own.join(''))).toBe(true);
    }),
    { numRuns: 200, seed: 1 },
  );
});

test('the reader takes any text, and drops none of it', async () => {
  const piece = fc.constantFrom(...'---\n|...\n|\n|a: |b: |- |  |[|]|{|"|&x |*x|!!|#|? |<<: |word|%'.split('|'));
  const seen = { fields: 0, problems: 0 };
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), fc.array(piece, { maxLength: 4 }), (head, rest) => {
      const text = `---\n${head.join('')}\n---\n${rest.join('')}`;
      const { fields, matter, body, problem } = readDocument(text);
      const ink = (some) => some.replace(/---|\.\.\.|\s/g, '');
      expect(ink((matter ?? '') + body)).toBe(ink(text));
      if (problem) expect([fields, body]).toEqual([{}, tidy(text)]);
      seen.problems += Number(Boolean(problem));
      seen.fields += Object.keys(fields).length;
    }),
    { numRuns: 1000, seed: 1 },
  );
  expect(Math.min(seen.fields, seen.problems)).toBeGreaterThan(25);
});
