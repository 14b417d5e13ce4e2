// The terminal of the command that is under way. It opens under the program, as a question does.

import { Complaint } from "../parts/frame.js";
import { useLoaded, useStored } from "../parts/hooks.js";
import { Where } from "../parts/listing.js";
import { exact } from "../parts/text.js";
import { classes, html, useLayoutEffect, useRef, useState } from "../view.js";

/** It shows by itself when the command wants it, unless the person has chosen otherwise for this command. */
export function useTerminal(session) {
  const { id, wanted } = session.run.terminal ?? {};
  const [choice, choose] = useState({});
  const shown = id !== undefined && (choice.id === id ? choice.shown : wanted);
  return { id, shown, toggle: () => choose({ id, shown: !shown }) };
}

export function TerminalPanel({ session, terminal }) {
  const [large, setLarge] = useStored("large terminal", false);
  if (!terminal.shown) return null;
  const running = Object.values(session.state.heap.tool_outputs).filter((each) => each.execution_time === null);
  const { command, where } = running.findLast((each) => each.task === session.state.task) ?? running.at(-1) ?? {};
  const mayType = session.run.access !== "watch";
  return html`<section class=${classes("terminal-panel", large && "large")} aria-label="Terminal">
    <header>
      <code>${exact(command ?? "")}</code>
      ${where && html`<${Where} where=${where} />`}
      <span class="faint">${mayType ? "Shift+Tab leaves" : "You are watching"}</span>
      <button class="quiet" onClick=${() => setLarge(!large)}>${large ? "Shrink" : "Enlarge"}</button>
      <button class="quiet" onClick=${terminal.toggle}>Hide</button>
    </header>
    <${Screen} key="${terminal.id} ${mayType}" run=${session.id} id=${terminal.id} mayType=${mayType} />
  </section>`;
}

function Screen({ run, id, mayType }) {
  const box = useRef();
  const [trouble, onTrouble] = useState("");
  const { value: emulator, error } = useLoaded(() => import("./emulator.js"), []);
  useLayoutEffect(() => emulator?.attach(box.current, { run, id, mayType, onTrouble }), [emulator]);
  return html`<${Complaint} text=${error ? "The terminal could not be loaded. Reload the page." : trouble} />
    <div class="screen" ref=${box} />`;
}
