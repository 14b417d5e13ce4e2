// A command's output as a terminal would leave it, with its colours and the last of its progress lines, but as text.

import { classes, html } from "../view.js";
import { legible } from "./text.js";

const CODES = [
  /\x1b\[([0-?]*)[ -/]*([@-~])/, // with its parameters and its letter
  /([\r\n\b])/,
  /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b(?:[()][0B]|[=>78])/, // titles, links, character sets and the keypad
  /\x1b(?:\[[0-?]*)?$/, // the rest has yet to come
];
const CODE = new RegExp(CODES.map((each) => each.source).join("|"), "g");
const COLOURS = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const ATTRIBUTES = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  39: { ink: null },
  49: { paper: null },
};
const PLAIN = {};
const WIDEST = 500; // columns that a code can move the cursor to

export function printed(output) {
  const page = new Page();
  let done = 0;
  for (const { 0: code, 1: parameters, 2: letter, 3: key, index } of output.matchAll(CODE)) {
    page.write(output.slice(done, index));
    done = index + code.length;
    if (key) page.move(key);
    else if (letter && !/[<-?]/.test(parameters)) page.obey(letter, parameters);
  }
  page.write(output.slice(done));
  return page.runs().map(drawn);
}

/** Lines of any length, each a list of runs of one style, and a cursor. */
class Page {
  lines = [[]];
  row = 0;
  column = 0;
  width = 0; // of the cursor's line
  style = PLAIN;

  write(text) {
    if (!text) return;
    const { column, width, row } = this;
    if (column > width) this.lines[row].push({ text: " ".repeat(column - width), style: PLAIN });
    const run = { text, style: this.style };
    this.column += text.length;
    this.width = Math.max(width, this.column);
    if (column >= width) this.lines[row].push(run);
    else this.lines[row] = [...part(this.lines[row], 0, column), run, ...part(this.lines[row], this.column)];
  }

  move(key) {
    if (key === "\n") this.#goTo(this.row + 1);
    this.column = key === "\b" ? Math.max(this.column - 1, 0) : 0;
  }

  obey(letter, parameters) {
    const number = Number.parseInt(parameters) || 0;
    const steps = Math.min(number || 1, WIDEST);
    if (letter === "m") this.style = restyled(this.style, parameters);
    if ("AF".includes(letter)) this.#goTo(Math.max(this.row - steps, 0));
    if ("BE".includes(letter)) this.#goTo(Math.min(this.row + steps, this.lines.length));
    if ("EFG".includes(letter)) this.column = letter === "G" ? steps - 1 : 0;
    if (letter === "C") this.column = Math.min(this.column + steps, Math.max(this.width, WIDEST));
    if (letter === "D") this.column = Math.max(this.column - steps, 0);
    if (letter === "J" && !number) this.lines.length = this.row + 1;
    if (letter === "K" || (letter === "J" && !number)) this.#erase(number);
    // A program that draws a whole screen cannot be followed here, so at least its pieces are kept apart.
    if (letter === "H" && this.width) this.move("\n");
  }

  runs() {
    const all = [];
    const lines = this.lines.at(-1).length ? this.lines : this.lines.slice(0, -1);
    for (const run of lines.flatMap((line, row) => (row ? [{ text: "\n", style: PLAIN }, ...line] : line))) {
      if (all.at(-1)?.style === run.style) all.at(-1).text += run.text;
      else all.push({ ...run });
    }
    return all;
  }

  /** To the line's end, to its start, or all of it. */
  #erase(how) {
    const line = this.lines[this.row];
    const blank = { text: " ".repeat(this.column), style: PLAIN };
    this.lines[this.row] = [part(line, 0, this.column), [blank, ...part(line, this.column)]][how] ?? [];
    this.#goTo(this.row);
  }

  #goTo(row) {
    this.row = row;
    this.width = (this.lines[row] ??= []).reduce((sum, run) => sum + run.text.length, 0);
  }
}

function part(runs, from, to = Infinity) {
  let end = 0;
  return runs.flatMap(({ text, style }) => {
    const start = (end += text.length) - text.length;
    return start < to && end > from ? [{ text: text.slice(Math.max(from - start, 0), to - start), style }] : [];
  });
}

function restyled(before, parameters) {
  let style = before;
  const numbers = parameters.replace("::", ":").split(/[;:]/).map(Number);
  while (numbers.length) {
    const number = numbers.shift();
    const side = { 3: "ink", 9: "ink", 4: "paper", 10: "paper" }[Math.floor(number / 10)];
    if (number === 0) style = PLAIN;
    else if (ATTRIBUTES[number] || !side) style = { ...style, ...ATTRIBUTES[number] };
    else style = { ...style, [side]: number % 10 === 8 ? extended(numbers) : indexed(number % 10) };
  }
  return style;
}

const extended = (numbers) => (numbers.shift() === 5 ? indexed(numbers.shift()) : `rgb(${numbers.splice(0, 3)})`);

/** The 16 named colours, a cube of 6 by 6 by 6, and 24 greys. */
function indexed(index) {
  if (index < 16) return `var(--ansi-${COLOURS[index % 8]})`;
  const level = (place) => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / place) % 6];
  return `rgb(${index < 232 ? [36, 6, 1].map(level) : Array(3).fill(8 + 10 * (index - 232))})`;
}

/** The style sheet keeps any colour readable, and no code hides text. */
function drawn({ text, style: { ink, paper, ...attributes } }) {
  const set = Object.keys(attributes).filter((name) => attributes[name]);
  const names = classes(ink && "inked", paper && "papered", ...set);
  if (!names) return legible(text);
  return html`<span class="ansi ${names}" style=${{ "--inked": ink, "--papered": paper }}>${legible(text)}</span>`;
}
