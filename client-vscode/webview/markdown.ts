/**
 * Renders a model's Markdown as elements. Only the library's tokens are used, never its HTML, so
 * the text cannot become markup, a link or an image: those show as they were written.
 */

import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { Turn } from "../src/protocol";
import { button, element } from "./elements";

type Child = Node | string;
const PLAIN_TAGS: Record<string, string> = {
  blockquote: "blockquote",
  del: "del",
  em: "em",
  heading: "h3",
  list_item: "li",
  paragraph: "p",
  strong: "strong",
};

export function markdown({ answer, citations }: Turn, canApply: boolean): Child[] {
  function linkCitations(text: string): Child[] {
    return text.split(/([\w./-]+:\d+)/).map((part) => {
      const source = citations.find(({ path, line }) => part === `${path}:${line}`);
      return source ? citation(source) : part;
    });
  }

  function renderTokens(tokens: Token[] = []): Child[] {
    return tokens.flatMap((token) => renderToken(token as MarkedToken));
  }

  function row(tag: string, cells: Tokens.TableCell[]): HTMLElement {
    return element(
      "tr",
      "",
      ...cells.map((cell) => element(tag, "", ...renderTokens(cell.tokens))),
    );
  }

  function renderToken(token: MarkedToken): Child | Child[] {
    const tag = PLAIN_TAGS[token.type];
    if (tag && "tokens" in token) {
      return element(tag, "", ...renderTokens(token.tokens));
    }
    switch (token.type) {
      case "code":
        return snippet(token, canApply);
      case "codespan":
        return element("code", "", ...linkCitations(token.text));
      case "list":
        return element(token.ordered ? "ol" : "ul", "", ...renderTokens(token.items));
      case "table":
        return element(
          "table",
          "",
          row("th", token.header),
          ...token.rows.map((cells) => row("td", cells)),
        );
      case "text":
        return token.tokens ? renderTokens(token.tokens) : linkCitations(token.raw);
      case "escape":
        return token.text;
      case "br":
      case "hr":
        return element(token.type, "");
      default:
        return token.raw;
    }
  }

  return renderTokens(Lexer.lex(answer));
}

export function citation({ path, line, uri }: Turn["citations"][number]): HTMLElement {
  return button("link citation", `${path}:${line}`, { kind: "open", uri, line });
}

function snippet({ text: code, lang }: Tokens.Code, canApply: boolean): HTMLElement {
  const isPython = /^(py(thon)?3?)?$/i.test(lang ?? "");
  return element(
    "div",
    "snippet",
    element("pre", "", code),
    element(
      "div",
      "picks",
      button("link", "Copy", { kind: "copy", code }),
      canApply && isPython ? button("link", "Apply", { kind: "apply", code }) : "",
    ),
  );
}
