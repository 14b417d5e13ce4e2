// xterm.js, joined to a command's terminal on the server. It is large, so this module is loaded when one is shown.

import { TerminalSocket } from "../model/terminal-socket.js";
import { FitAddon } from "../vendor/xterm-fit.js";
import { Terminal } from "../vendor/xterm.js";

const SCROLLBACK = 10_000;
const REDRAW_MS = 200; // longer than the server takes to pass a size on
const GAP = "\x18\x1b[0;2m\r\n[What came before this is under Tool Outputs]\x1b[0m\r\n"; // CAN ends a code that was cut

await new Promise((onload, onerror) => {
  const link = { rel: "stylesheet", href: "/static/vendor/xterm.css", onload, onerror };
  document.head.append(Object.assign(document.createElement("link"), link));
});

/** Returns what takes it down again. */
export function attach(box, { run, id, mayType, onTrouble }) {
  const { fontFamily, color, backgroundColor } = getComputedStyle(box);
  const terminal = new Terminal({
    disableStdin: !mayType,
    scrollback: SCROLLBACK,
    fontFamily,
    fontSize: 12,
    minimumContrastRatio: 4.5,
    theme: { foreground: color, background: backgroundColor },
  });
  const fitter = new FitAddon();
  terminal.loadAddon(fitter);
  terminal.open(box);
  terminal.attachCustomKeyEventHandler((event) => mayType && !isForBrowser(event, terminal));

  // There is one size for all who look: that of whoever typed or resized last.
  const claimSize = (fewerRows = 0) => {
    const { rows, cols } = fitter.proposeDimensions() ?? {};
    if (mayType && rows > 1 && cols) socket.resize(rows - fewerRows, cols);
  };
  let replaying = 0; // pieces whose queries, such as for the cursor's position, have had their answers
  const socket = new TerminalSocket(run, id, {
    onTrouble,
    onOpen: () => claimSize(),
    onSize: (rows, columns) => terminal.write("", () => terminal.resize(columns, rows)),
    onGap(modes) {
      terminal.write(modes + GAP, () => {
        if (terminal.buffer.active.type !== "alternate") return;
        claimSize(1); // a change of size has a program draw its whole screen again
        setTimeout(claimSize, REDRAW_MS);
      });
    },
    onOutput(bytes, answered, onDrawn) {
      replaying += answered;
      terminal.write(bytes, () => {
        replaying -= answered;
        onDrawn();
      });
    },
  });
  terminal.onData((text) => replaying || socket.type(new TextEncoder().encode(text)));
  terminal.onBinary((text) => socket.type(Uint8Array.from(text, (character) => character.charCodeAt(0))));
  terminal.textarea.addEventListener("focus", () => claimSize());
  const observer = new ResizeObserver(() => claimSize());
  observer.observe(box);
  // What is being typed somewhere else must not land in a command.
  if (mayType && !document.activeElement?.value && !document.querySelector("dialog[open]")) terminal.focus();
  return () => {
    observer.disconnect();
    socket.close();
    terminal.dispose();
  };
}

/** Shift+Tab is the way out for the keyboard, and Ctrl+C copies if there is something to copy. */
function isForBrowser({ key, shiftKey, ctrlKey }, terminal) {
  return (key === "Tab" && shiftKey) || (key === "c" && ctrlKey && terminal.hasSelection());
}

// xterm.js writes <style> elements and style attributes, which the content policy forbids. So both are sent through
// the CSS object model. Its `documentOverride` option would miss some, and Preact makes its elements another way.

class AdoptedStyle extends HTMLElement {
  #sheet = new CSSStyleSheet();

  set textContent(rules) {
    this.#sheet.replaceSync(rules);
  }

  connectedCallback() {
    document.adoptedStyleSheets.push(this.#sheet);
  }

  disconnectedCallback() {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== this.#sheet);
  }
}
customElements.define("adopted-style", AdoptedStyle);

function setAttribute(name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

const createElement = document.createElement.bind(document);
document.createElement = (name) =>
  name === "style" ? new AdoptedStyle() : Object.assign(createElement(name), { setAttribute });
