// Text from outside, shown so that no part of it can hide or pass for another.

import { count } from "../model/wording.js";
import { html } from "../view.js";

const HIDDEN = String.raw`(?![\t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]`;
// To a shell, a no-break space is no space; and padding can push the end of a command out of sight.
const BLANK = String.raw`(?! )[\p{Zs}\p{Default_Ignorable_Code_Point}\u2800]`;
const PADDING = String.raw`\n(?:[ \t]*\n){3,}|[ \t]{60,}`;
const IN_TEXT = new RegExp(`(${HIDDEN})`, "u");
const IN_COMMAND = new RegExp(`(${PADDING}|${HIDDEN}|${BLANK})`, "u");

function spelled(found) {
  if (found.length > 2 && found[0] === "\n") return `${count(found.split("\n").length - 2, "blank line")}`;
  if (found.length > 2) return count(found.length, "space");
  const code = found.codePointAt(0).toString(16);
  if (found === "\r") return "\\r";
  return code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u${code.padStart(4, "0")}`;
}

function marked(text, pattern) {
  return text.split(pattern).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const edge = piece[0] === "\n" ? "\n" : "";
    return html`${edge}<span class="spelled">${spelled(piece)}</span>${edge}`;
  });
}

export const plain = (text) => marked(String(text), IN_TEXT);

export const exact = (command) => marked(command, IN_COMMAND);

export const disguised = (command) => IN_COMMAND.test(command);

/** As a string: binary output has too many such characters for an element each. */
export const legible = (output) => output.replace(new RegExp(HIDDEN, "gu"), spelled);
