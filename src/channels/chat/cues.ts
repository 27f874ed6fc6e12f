// What a message sounds like, judged without a model and in English only. The chat wake can add to this with `offer`.

const ASKS = /^(what|how|why|when|where|who|which|is|are|was|were|did|does|has|have|any\w*)\b[^.!\n]*\?+$/i;

/** A question that asks for no work. */
export function isPlainQuestion(text: string): boolean {
  return ASKS.test(text.trim()) && !/^(how|what) about|^why (not|don['’]t)/i.test(text.trim());
}

const DATA =
  /\b(status|state|progress|spen[dt]\w*|costs?|budget|dollars?|tokens?|how (much|many|far|long)|numbers?|figures?|metrics?|stats|data|traffic|users|revenue|latest|last|recent\w*|current\w*|now|today|tonight|yesterday|so far|yet|next|new|news|updates?|happen\w*|doing|going|done|finish\w*|working|running|fail\w*|errors?|wakes?|woke|directives?|tasks?|bets?|inbox|night|held|waiting)\b|\$|\b[A-Z]{1,2}-[0-9a-f]{3,}\b/i;

/** Whether the reply needs a fresh snapshot. One costs no model call, so text that may not be English counts too. */
export function isAboutData(text: string): boolean {
  return DATA.test(text) || /[^\p{ASCII}\P{L}]/u.test(text);
}
