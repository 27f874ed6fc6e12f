import { hostsOf } from '../kernel/sandbox/addresses.ts';

const HOSTS = [
  /api\.(anthropic|openai|deepseek|groq|cerebras|githubcopilot)\.(com|ai)/,
  /api\.(mistral|x|fireworks|moonshot|z)\.ai|api\.together\.xyz|openrouter\.ai|opencode\.ai|models\.dev/,
  /(generativelanguage|oauth2|([\w-]+-)?aiplatform)\.googleapis\.com/,
  /(bedrock(-runtime)?|sts)\.[\w-]+\.amazonaws\.com/,
  /[\w-]+\.(openai|services\.ai)\.azure\.com/,
];

/** The well-known servers of models. A program that selfsame does not know may use any of them as its own. */
export const MODEL_SERVERS = new RegExp(`^(${HOSTS.map(({ source }) => source).join('|')})$`);

/** The servers that the owner's variables point an engine at. */
export function serversIn(variables: Record<string, string>): string[] {
  const named = Object.entries(variables).filter(([name]) => /_(BASE_URL|API_BASE)$|^OLLAMA_HOST$/.test(name));
  return hostsOf(...named.map(([, address]) => (address.includes('://') ? address : `http://${address}`)));
}
