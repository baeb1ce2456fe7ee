/** Finds the names in an expression. It is the twin of the engine's expr/tokens.rs. */

export interface Word {
  /** Without quotes. */
  text: string;
  isQuoted: boolean;
  /** Where it stands in the expression, with its quotes. */
  from: number;
  to: number;
}

/** `company` or `batch.company`. */
export interface Name {
  qualifier?: Word;
  word: Word;
}

const TOKENS = /'(?:[^']|'')*'?|"(?:[^"]|"")*"?|\d[\w.]*|[\p{L}_][\p{L}\p{N}_]*|::|\S/gu;
const PLAIN = /^[\p{L}_][\p{L}\p{N}_]*$/u;
const CONSTANTS = /^(null|true|false|current_date)$/i;
const RESERVED = /^(null|true|false|not|case|when|distinct)$/i;

export function namesIn(expression: string): Name[] {
  const tokens = [...expression.matchAll(TOKENS)];
  const names: Name[] = [];
  let qualifier: Word | undefined;
  let isAfterValue = false;
  tokens.forEach(({ 0: token, index: from }, index) => {
    const [last = "", next = ""] = [tokens[index - 1]?.[0], tokens[index + 1]?.[0]];
    const isQuoted = token.startsWith('"');
    if (!isQuoted && !PLAIN.test(token)) isAfterValue = /^['\d)]/.test(token);
    else if (isAfterValue) isAfterValue = /^(not|end)$/i.test(token);
    else if (last !== "." && next !== "." && !isQuoted && opensValue(token, last, next)) isAfterValue = false;
    else {
      const text = isQuoted ? token.slice(1, -1).replaceAll('""', '"') : token;
      const word = { text, isQuoted, from, to: from + token.length };
      const isOther = next === "(" || /^(as|::)$/i.test(last) || (last !== "." && CONSTANTS.test(token));
      if (next !== "." && !isOther) names.push({ qualifier, word });
      qualifier = next === "." ? word : undefined;
      isAfterValue = true;
    }
  });
  return names;
}

/** Whether a word that stands where a value must start is a keyword, which that value follows. */
function opensValue(word: string, last: string, next: string): boolean {
  if (/^(date|time|timestamp)$/i.test(word)) return next.startsWith("'");
  if (/^distinct$/i.test(word)) return /^from$/i.test(next);
  if (/^from$/i.test(word)) return /^distinct$/i.test(last);
  return /^(not|case)$/i.test(word) || (/^when$/i.test(word) && /^case$/i.test(last));
}

/** The expression with another list's name in each `lookup('from', …)`. */
export function withListRenamed(expression: string, from: string, to: string): string {
  const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;
  let before = ["", ""];
  return expression.replace(TOKENS, (token) => {
    const isList = before.join(" ").toLowerCase() === "lookup (" && token === literal(from);
    before = [...before.slice(1), token];
    return isList ? literal(to) : token;
  });
}

/** A name as an expression must spell it. */
export const spelledName = (name: string, isQuoted = false): string =>
  isQuoted || !PLAIN.test(name) || RESERVED.test(name) ? `"${name.replaceAll('"', '""')}"` : name;
