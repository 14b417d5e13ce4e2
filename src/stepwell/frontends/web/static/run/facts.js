// The smaller parts of the state panel. They always tell of the present.

import { addressOf, asText, taskName } from "../model/wording.js";
import { IconButton } from "../parts/icons.js";
import { Where } from "../parts/listing.js";
import { plain } from "../parts/text.js";
import { html } from "../view.js";
import { Kill } from "./dialogs.js";
import { Reveal } from "./sharing.js";
import { Variable } from "./stack.js";

const Part = ({ name, title, view, empty, children }) =>
  html`<section class=${name}>
    <h3>${title} ${view.past && html`<span class="faint">now</span>`}</h3>
    ${children.length === 0 ? html`<p class="empty">${empty}</p>` : children}
  </section>`;

export function Tasks({ session, view, open }) {
  const { tasks, task: stopped, status } = session.state;
  const chosen = view.task ?? stopped;
  const at = ({ current_step: step }) => step.line > 0 && plain(`at ${addressOf(step)}`);
  const doing = (task) => (task.status === "waiting" ? "waiting" : status === "running" ? "running" : "paused");
  return html`<${Part} name="task-view" title="Tasks" view=${view} empty="None is left.">
    ${tasks.map(
      (task) => html`<div class="item" key=${task.id}>
        <button class="quiet" aria-pressed=${task.id === chosen} onClick=${() => view.pickTask(task.id)}>
          <strong>${plain(taskName(task))}</strong>
          ${task.where && html`<${Where} where=${task.where} />`}
          <span class="faint">${doing(task)} ${at(task)}</span>
        </button>
        <${IconButton}
          name="close"
          label="Kill ${taskName(task)}"
          disabled=${!session.mayDrive || session.over}
          onClick=${() => open(Kill, { task })}
        />
      </div>`,
    )}
  <//>`;
}

export const Breakpoints = ({ session, view }) =>
  html`<${Part} name="breakpoint-view" title="Breakpoints" view=${view} empty="Click a line's number to set one.">
    ${session.state.breakpoint_details.map(
      ({ id, condition }) => html`<div class="item" key=${id}>
        <span>
          <code>${plain(/^\d+$/.test(id) ? `line ${id}` : id)}</code>
          ${condition && html`<span class="faint"> if ${plain(condition)}</span>`}
        </span>
        <${IconButton}
          name="close"
          label=${`Remove the breakpoint at ${id}`}
          disabled=${!session.mayDrive}
          onClick=${() => session.send("breakpoint", { step_id: id, action: "remove" })}
        />
      </div>`,
    )}
  <//>`;

/** Whether steps see another value under a remembered name. */
function hides({ stack }, name, value) {
  const seen = stack.findLast(({ variables }) => Object.hasOwn(variables, name) && !variables[name].shell);
  return seen !== undefined && asText(seen.variables[name].value) !== asText(value);
}

export const Secrets = ({ session, view, open }) =>
  session.mayDrive &&
  session.run.live &&
  session.state.secrets.length > 0 &&
  html`<${Part} name="secret-view" title="Secrets" view=${view}>
    ${session.state.secrets.map(
      (secret) => html`<div class="item" key=${secret}>
        <span><code>${plain(secret)}</code></span>
        <button class="quiet" aria-label="Reveal ${secret}" onClick=${() => open(Reveal, { secret })}>Reveal…</button>
      </div>`,
    )}
  <//>`;

export const Memory = ({ session, view }) =>
  html`<${Part} name="memory-view" title="Memory" view=${view} empty="Nothing is remembered.">
    ${Object.entries(session.state.memory.persistent_vars).map(
      ([name, value]) =>
        html`<${Variable} key=${name} name=${name} variable=${{ value, shadowed: hides(view, name, value) }} />`,
    )}
  <//>`;

export function Tokens({ session, view }) {
  const usage = session.state.memory.token_usage;
  const figures = {
    in: usage.input_tokens,
    out: usage.output_tokens,
    total: usage.total_tokens,
    cost: usage.cost_estimate,
  };
  return html`<${Part} name="token-usage" title="Token Usage" view=${view}>
    <dl>
      ${Object.entries(figures).map(
        ([name, figure]) => html`<div><dt>${name}</dt><dd>${figure.toLocaleString("en")}</dd></div>`,
      )}
    </dl>
  <//>`;
}
