// A server such as Ollama or llama.cpp turns a model's own notation for a tool call into a real one. When its template
// does not fit the model, or the model strays from it, the call arrives as text.
import { parseJson } from '../../../base/files/files.ts';
import { type Json, object, text } from '../../shared/json.ts';

export interface WrittenCall {
  name: string;
  input: unknown;
}

const unfenced = (written: string) => written.trim().replace(/^```\w*\s([\s\S]*)```$/, '$1');

/** One `{"name": …, "arguments": …}` or several, in a list or one after another. Llama says `parameters`. */
function fromJson(written: string): (WrittenCall | undefined)[] {
  const body = unfenced(written);
  const parsed = parseJson(body) ?? parseJson(`[${body.replace(/\}\s*[;\n]\s*(?=\{\s*")/g, '},')}]`);
  return [parsed].flat().map((each) => {
    const call = object(object(each).function ?? each);
    const input = call.arguments ?? call.parameters;
    return text(call.name) && input !== undefined
      ? { name: text(call.name), input: typeof input === 'string' ? parseJson(input) : input }
      : undefined;
  });
}

const PARAMETER =
  /<parameter=([\w-]+)>\n?([\s\S]*?)\n?<\/parameter>|<｜DSML｜parameter name="([\w-]+)"[^>]*>([\s\S]*?)<\/｜DSML｜parameter>/g;

/** A name that is followed by its input, as JSON or as a tag for each parameter. */
function fromNamed(name = '', written = ''): WrittenCall {
  const tags = [...written.matchAll(PARAMETER)].map((tag) => [tag[1] ?? tag[3], tag[2] ?? tag[4]]);
  const isTagged = written.replace(PARAMETER, '').trim() === '';
  return { name, input: isTagged ? Object.fromEntries(tags) : parseJson(unfenced(written)) };
}

/** Each has the tool's name, unless that is in the JSON, and then the rest of the call. */
const NOTATIONS = [
  // Qwen and Hermes. The closing tag is often lost as a stop word.
  /<(?:tool_call|function_call|tools)>()\s*([{[`][\s\S]*?)(?:<\/(?:tool_call|function_call|tools)>|$)/y,
  // Qwen Coder and Llama.
  /<function=([\w-]+)>([\s\S]*?)<\/function>/y,
  /<\|python_tag\|>()([\s\S]*?)(?:<\|eo[mt]_id\|>|$)/y,
  // DeepSeek V3 and R1, V3.1, and V3.2.
  /<｜tool▁call▁begin｜>function<｜tool▁sep｜>([\w-]+)([\s\S]*?)<｜tool▁call▁end｜>/y,
  /<｜tool▁call▁begin｜>([\w-]+)<｜tool▁sep｜>([\s\S]*?)<｜tool▁call▁end｜>/y,
  /<｜DSML｜invoke name="([\w-]+)">([\s\S]*?)<\/｜DSML｜invoke>/y,
];
/** What may stand between calls. */
const WRAPPER = /\s+|<\/?tool_call>|<｜tool▁calls▁(begin|end)｜>|<\/?｜DSML｜\w+_calls>|<\|eo[mt]_id\|>/y;
const OPENING =
  /<(tool_call|function_call|tools)>\s*[{[`<]|<function=[\w-]+>|<\|python_tag\|>|<｜tool▁calls?▁begin｜>|<｜DSML｜/;

/** The calls that make up all of this text, or undefined if anything else is among them. */
function fromTags(written: string): (WrittenCall | undefined)[] | undefined {
  const calls = [];
  for (let at = 0; at < written.length; ) {
    const found = [...NOTATIONS, WRAPPER]
      .map((pattern) => Object.assign(pattern, { lastIndex: at }).exec(written))
      .find(Boolean);
    if (!found) return undefined;
    const [whole, name, rest] = found;
    if (rest !== undefined) calls.push(...(name ? [fromNamed(name, rest)] : fromJson(rest)));
    at += whole.length;
  }
  return calls;
}

/**
 * The calls that an answer ends with, and what it said before them. Plain JSON counts only as the whole answer, and
 * nothing counts if words follow it, since the model may then be quoting a call and not making it.
 */
export function readWrittenCalls(answer: string): { said: string; calls: WrittenCall[] } | undefined {
  const start = answer.search(OPENING);
  const plain = fromJson(answer);
  const [said, calls] =
    plain.every(Boolean) || start < 0 ? ['', plain] : [answer.slice(0, start), fromTags(answer.slice(start))];
  const isWhole = calls?.length && calls.every((call) => call?.input !== undefined);
  return isWhole ? { said: said.trim(), calls: calls as WrittenCall[] } : undefined;
}

/** Whether some text looks meant as a call of one of these tools, although none could be read from it. */
export function hasAttemptedCall(answer: string, tools: string[]): boolean {
  const named = answer.matchAll(/"name"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|parameters)"|^\[?([\w-]+)\(\w+=/gm);
  return OPENING.test(answer) || [...named].some(([, json, python]) => tools.includes(json ?? python ?? ''));
}

/** Tags carry only text, and Llama quotes numbers and lists in JSON too. */
export function typedAs(schema: unknown, input: Json): Json {
  const properties = object(object(schema).properties);
  const typed = ([name, value]: [string, unknown]) => {
    const isData = /^(integer|number|boolean|array|object)$/.test(text(object(properties[name]).type));
    return [name, isData && typeof value === 'string' ? (parseJson(value) ?? value) : value];
  };
  return Object.fromEntries(Object.entries(input).map(typed));
}
