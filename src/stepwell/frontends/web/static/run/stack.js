// The call stack, innermost frame first, with each frame's variables.

import { parseExactly } from "../model/api.js";
import { asText, shortName, size } from "../model/wording.js";
import { Complaint } from "../parts/frame.js";
import { submitting, useFocus } from "../parts/hooks.js";
import { IconButton } from "../parts/icons.js";
import { plain } from "../parts/text.js";
import { classes, html, useState } from "../view.js";

const LONG = 100; // characters, from which a value's size is worth showing
const TYPES = {
  string: [() => true, ""],
  number: [(value) => typeof value === "number" || JSON.isRawJSON?.(value), "a number"],
  boolean: [(value) => typeof value === "boolean", "true or false"],
  list: [Array.isArray, 'JSON, such as ["a", 2]'],
  map: [(value) => value?.constructor === Object, 'JSON, such as {"a": 2}'],
  null: [(value) => value === null, "null"],
};

const typeOf = (value) => Object.keys(TYPES).findLast((type) => TYPES[type][0](value));

function parsed(text, type) {
  try {
    const value = type === "string" ? text : parseExactly(text);
    return TYPES[type][0](value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function Stack({ session, view }) {
  const loops = view.past || view.task ? [] : Object.values(view.state.heap.temp_objects);
  return html`<section class="stack-view">
    <h3>Call Stack ${view.task && html`<span class="faint">task ${view.task}</span>`}</h3>
    ${view.stack.toReversed().map((frame) => html`<${Frame} key=${frame.id} ...${{ session, view, frame }} />`)}
    ${loops.map(
      (loop) => html`<p class="loop">
        <span class="tag">loop</span> <code>${plain(loop.variable)}</code>: round ${loop.round} of ${loop.of}
      </p>`,
    )}
  </section>`;
}

function Frame({ session, view, frame }) {
  const [editing, edit] = useState(null);
  const editable = session.still && !view.past;
  const files = view.stack.map((each) => each.file);
  const own = (name) => Number(name.startsWith("_"));
  const variables = Object.entries(frame.variables).sort(([one], [other]) => own(one) - own(other));
  const editor = (name, variable) =>
    html`<${Editor} ...${{ session, frame, name, variable }} onClose=${() => edit(null)} />`;
  return html`<div class=${classes("frame", frame === view.frame && "chosen")}>
    <div class="frame-head">
      <button class="quiet" aria-pressed=${frame === view.frame} onClick=${() => view.pickFrame(frame.id)}>
        <strong>${plain(frame.procedure)}</strong>
        <span class="faint">${frame.line > 0 && plain(`${shortName(frame.file, files)}:${frame.line}`)}</span>
      </button>
      <${IconButton}
        name="add"
        label="Add a variable to ${frame.procedure}"
        disabled=${!editable}
        onClick=${() => edit("")}
      />
    </div>
    ${variables.map(
      ([name, variable]) => html`<div key=${name}>
        <${Variable} name=${name} variable=${variable} onEdit=${editable && (() => edit(name))} />
        ${editable && editing === name && editor(name, variable)}
      </div>`,
    )}
    ${editable && editing === "" && editor("", { value: "" })}
  </div>`;
}

export function Variable({ name, variable: { value, type = typeOf(value), size: length, shell, shadowed }, onEdit }) {
  const text = asText(value);
  const shown = html`<span class="value ${typeOf(value)}">${plain(text)}</span>`;
  return html`<div class=${classes("variable", shadowed && "shadowed")}>
    <code class="name" title=${name}>${plain(name)}</code>
    ${
      onEdit
        ? html`<button title="Edit" aria-label="Edit ${name}" aria-description=${text} onClick=${onEdit}>
            ${shown}
          </button>`
        : html`<span title=${text}>${shown}</span>`
    }
    ${shadowed && html`<span class="tag" title="Steps see a nearer variable of this name">shadowed</span>`}
    <span class="faint type">${shell ? "shell" : plain(type)}${length >= LONG && ` ${size(length)}`}</span>
  </div>`;
}

/** The page has only the start of a long value, and saving that would lose the rest. */
function Editor({ session, frame, name, variable, onClose }) {
  const known = variable.truncated && variable.type in TYPES ? variable.type : typeOf(variable.value);
  const [draft, setDraft] = useState({ name, type: known, text: variable.truncated ? "" : asText(variable.value) });
  const [complaint, complain] = useState();
  const [opener] = useState(document.activeElement);
  const bound = (field) => ({
    value: draft[field],
    onInput: (event) => setDraft({ ...draft, [field]: event.target.value }),
  });
  const close = () => {
    opener.focus();
    onClose();
  };
  const save = async () => {
    const value = parsed(draft.text, draft.type);
    if (value === undefined) return complain(`A ${draft.type} is written as ${TYPES[draft.type][1]}.`);
    if (await session.send("variable", { name: draft.name, value, frame: frame.id })) close();
  };
  const onKeyDown = (event) => {
    if (event.key === "Escape") close();
    if (event.key !== "Enter" || event.shiftKey || !event.target.matches("textarea")) return;
    event.preventDefault();
    event.currentTarget.requestSubmit();
  };
  const [nameField, valueField] = [useFocus(!name), useFocus(Boolean(name))];
  return html`<form class="editor" onSubmit=${submitting(save)} onKeyDown=${onKeyDown}>
    ${!name && html`<input ref=${nameField} aria-label="Name" placeholder="Name" required ...${bound("name")} />`}
    <textarea
      ref=${valueField}
      aria-label="Value"
      rows=${Math.min(draft.text.split("\n").length, 8)}
      spellcheck=${false}
      required=${variable.truncated}
      placeholder=${variable.truncated ? "Too long to edit. Type a new value." : "Value"}
      ...${bound("text")}
    />
    <${Complaint} text=${complaint} />
    <div class="line">
      <select aria-label="Type" ...${bound("type")}>
        ${Object.keys(TYPES).map((type) => html`<option>${type}</option>`)}
      </select>
      <button class="primary">Set</button>
      <button type="button" onClick=${close}>Cancel</button>
    </div>
  </form>`;
}
