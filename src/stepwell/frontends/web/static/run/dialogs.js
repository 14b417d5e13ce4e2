// What is asked before acting, or is too rarely needed for a panel.

import { api } from "../model/api.js";
import { taskName } from "../model/wording.js";
import { Complaint, Dialog } from "../parts/frame.js";
import { go, submitting, useLoaded } from "../parts/hooks.js";
import { Field, valueIn } from "../parts/inputs.js";
import { plain } from "../parts/text.js";
import { html, useEffect, useState } from "../view.js";

const KEYS = {
  F5: "Continue. To reload the page, press Ctrl+R",
  F10: "Step over",
  F11: "Step into",
  "Shift+F11": "Step out",
  F6: "Pause",
  F9: "Set or remove a breakpoint",
  "↑ ↓": "Move among line numbers, timeline entries or earlier console lines",
  "Shift+Enter": "On a line number: a condition, or a jump",
  Esc: "Return from the past, or close what is open",
};

/** It closes once `action` has succeeded, and otherwise shows why not. */
function Asking({ session, title, verb, look = "primary", ready = true, action, onClose, children, more }) {
  const [busy, setBusy] = useState(false);
  useEffect(() => () => session.dismiss(), []);
  const act = async (chosen) => {
    setBusy(true);
    if (await chosen()) onClose();
    setBusy(false);
  };
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <form onSubmit=${submitting(() => act(action))}>
      ${children}
      <${Complaint} text=${session.complaint} />
      <div class="line">
        <button type="button" onClick=${onClose}>Cancel</button>
        <span class="spring" />
        ${more && html`<button type="button" disabled=${busy} onClick=${() => act(more.action)}>${more.verb}</button>`}
        <button class=${look} disabled=${busy || !ready}>${verb}</button>
      </div>
    </form>
  <//>`;
}

export function Reset(props) {
  const { session } = props;
  const { value: source } = useLoaded(() => api.get(`runs/${session.id}/source`), []);
  const [reload, setReload] = useState(true);
  const action = async () => {
    const reply = await session.order("reset", { reload: source.outdated && reload });
    if (reply) go({ run: reply.execution_id });
    return reply;
  };
  const more = session.run.live && { verb: "Only stop it", action: () => session.order("close") };
  const ready = Boolean(source);
  return html`<${Asking} ...${props} title="Start again?" verb="Reset" look="danger" ...${{ action, more, ready }}>
    <p>A fresh run starts paused, with the same breakpoints and memory.</p>
    <p>Nothing that this run did is undone.</p>
    ${!session.over && html`<p>Its commands are stopped, and its clean-ups do not run.</p>`}
    ${
      source?.outdated &&
      html`<p class="caution">The file has changed since this run began.</p>
        <label class="alternative">
          <input type="checkbox" checked=${reload} onChange=${() => setReload(!reload)} />
          Run the file as it is now, and not its old text
        </label>`
    }
  <//>`;
}

export function Kill({ task, ...props }) {
  const action = () => props.session.send("kill", { task: task.id });
  return html`<${Asking} ...${props} title="Kill ${taskName(task)}?" verb="Kill" look="danger" action=${action}>
    <p>Its command is stopped now. Its clean-ups run when the run goes on.</p>
  <//>`;
}

/** Only the server can tell which secrets the rest of the run needs, and it says so when it refuses. */
export function Resume(props) {
  const { session } = props;
  const [inputs, setInputs] = useState({});
  const names = [...new Set([...Object.keys(inputs), ...session.lacking])];
  const action = () => session.send("resume", { inputs });
  return html`<${Asking} ...${props} title="Resume this run" verb="Resume paused" action=${action}>
    <p>It is taken up where it stopped, and nothing runs yet.</p>
    ${names.map(
      (name) => html`<${Field}
        key=${name}
        field=${{ name, secret: true, required: true }}
        value=${valueIn(inputs, { name })}
        onChange=${(text) => setInputs({ ...inputs, [name]: text })}
      />`,
    )}
  <//>`;
}

export function AtLine({ row, place, own, found, ...props }) {
  const { session, view } = props;
  const [existing] = found();
  const [condition, setCondition] = useState(existing?.condition ?? "");
  const action = () => session.send("breakpoint", { step_id: existing?.id ?? place, action: "set", condition });
  const jumps = own && session.still && !view.past;
  const more = jumps && { verb: "Jump here", action: () => session.advance("jump", session.state, { step_id: place }) };
  const title = row.line ? `Line ${row.line}` : place;
  return html`<${Asking} ...${props} title=${title} verb="Set breakpoint" action=${action} more=${more}>
    <label class="field">
      <span>Stop here only if</span>
      <input
        placeholder="used > 90"
        spellcheck=${false}
        value=${condition}
        onInput=${(event) => setCondition(event.target.value)}
      />
    </label>
    ${jumps && html`<p class="faint">A jump moves the pointer here, and runs none of the steps in between.</p>`}
  <//>`;
}

export const Keys = ({ onClose }) =>
  html`<${Dialog} title="Keys" onClose=${onClose}>
    <dl class="keys">
      ${Object.entries(KEYS).map(([key, words]) => html`<dt><kbd>${key}</kbd></dt><dd>${words}</dd>`)}
    </dl>
  <//>`;
