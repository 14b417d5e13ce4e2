// The buttons that move a run, and their keys.

import { addressOf, baseName } from "../model/wording.js";
import { useListener } from "../parts/hooks.js";
import { Icon } from "../parts/icons.js";
import { Where } from "../parts/listing.js";
import { plain } from "../parts/text.js";
import { classes, html } from "../view.js";
import { Reset } from "./dialogs.js";

const KEYS = { continue: "F5", step_over: "F10", step_into: "F11", step_out: "Shift+F11", pause: "F6" };
const LABELS = {
  continue: "Continue",
  step_over: "Step Over",
  step_into: "Step Into",
  step_out: "Step Out",
  pause: "Pause",
  interrupt: "Interrupt",
  step_back: "Step Back",
  reset: "Reset",
};
const HINTS = {
  pause: "Start no further step. A command that is under way goes on",
  interrupt: "Stop the command that is under way",
  step_back: "Look at the state before the previous step. Nothing is undone",
  reset: "Start a fresh run, with the same breakpoints and memory",
};

/** For each command, what it does now, or false. */
function commands({ session, view, open }) {
  const { state, mayDrive } = session;
  const running = state.status === "running";
  const asking = state.question || state.error_state;
  const underWay = Object.values(state.heap.tool_outputs).some(
    (output) => output.task === state.task && output.execution_time === null,
  );
  const movable = session.still && !session.busy && !asking && !view.past;
  const move = (command) =>
    movable && (() => session.advance("step", state, { command, task: view.task, wait: false }));
  const order = (command, possible) => mayDrive && possible && (() => session.order(command));
  return {
    continue: move("continue"),
    step_over: move("step_over"),
    step_into: move("step_into"),
    step_out: move("step_out"),
    pause: order("pause", running),
    interrupt: order("interrupt", session.evaluating || running || (underWay && !asking && !state.ended)),
    step_back: !running && state.execution_history.length > 1 && (() => view.turn("before")),
    reset: mayDrive && (() => open(Reset)),
  };
}

export function Controls(props) {
  const actions = commands(props);
  useListener("keydown", (event) => {
    const key = (event.shiftKey ? "Shift+" : "") + event.key;
    const command = Object.keys(KEYS).find((each) => KEYS[each] === key);
    if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // A key that is held down must not run step after step.
    if (actions[command] && !event.repeat && !document.querySelector("dialog[open]")) actions[command]();
  });
  // With `disabled`, a button would lose the focus at each step.
  return html`<div class="control-panel">
    <div class="buttons" role="group" aria-label="Controls">
      ${Object.entries(LABELS).map(
        ([command, label]) => html`<button
          class=${classes(command.replace("_", "-"), command === "continue" ? "primary" : "quiet")}
          aria-disabled=${!actions[command]}
          aria-label=${KEYS[command] ? `${label} (${KEYS[command]})` : label}
          aria-keyshortcuts=${KEYS[command]}
          title=${HINTS[command] ?? `${label} (${KEYS[command]})`}
          onClick=${actions[command] || undefined}
          onKeyDown=${(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
        >
          <${Icon} name=${command} /><span class="label">${label}</span>
          ${KEYS[command] && html` <kbd>${KEYS[command]}</kbd>`}
        </button>`,
      )}
    </div>
    <${Position} ...${props} />
  </div>`;
}

function Position({ session, view: { step, state, past } }) {
  const { where, directory } = state.shell;
  if (session.state.status === "completed" && !past) return null;
  return html`<div class="position">
    ${!past && where && html`<${Where} where=${where} />`}
    ${!past && html`<span class="faint directory" title=${directory}>in ${plain(baseName(directory))}</span>`}
    <code>${plain(addressOf(step))}</code>
  </div>`;
}
