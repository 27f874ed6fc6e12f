import type { Readable } from 'node:stream';

/** Calls back for each line. Of one longer than `limit` bytes it keeps only the start, so memory stays bounded. */
export function eachLine(stream: Readable, limit: number, onLine: (line: string, whole: boolean) => void): void {
  let parts: Buffer[] = [];
  let length = 0;
  const take = (part: Buffer) => {
    if (length < limit) parts.push(part.subarray(0, limit - length));
    length += part.length;
  };
  const flush = () => {
    const line = Buffer.concat(parts).toString();
    const whole = length <= limit;
    parts = [];
    length = 0;
    onLine(line, whole);
  };
  stream.on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(0x0a); end >= 0; end = chunk.indexOf(0x0a, start)) {
      take(chunk.subarray(start, end));
      flush();
      start = end + 1;
    }
    if (start < chunk.length) take(chunk.subarray(start));
    // A stream that never runs dry is read many times in a row, and would starve the timer that is to stop it.
    stream.pause();
    setImmediate(() => stream.resume());
  });
  stream.on('end', () => length > 0 && flush());
  stream.on('error', () => {});
}
