// The ways to leave the path at a question.

import { submitting, useFocus } from "../parts/hooks.js";
import { exact, plain } from "../parts/text.js";
import { classes, html, useState } from "../view.js";

// A command of one's own is typed in the console.
const LABELS = {
  goto: "Go to…",
  follow: "Follow a link…",
  back: "Back to the caller",
  repeat: "Repeat a step…",
  change: "Change an answer…",
  note: "Add a note…",
};

export function Detours({ asked: { detours }, answer }) {
  const [open, setOpen] = useState(null);
  const offered = Object.keys(LABELS).filter((name) => name in detours && (name !== "follow" || detours.follow.length));
  const choose = (name) => (name === "back" ? answer(name) : setOpen(name === open ? null : name));
  const note = (text) => {
    setOpen(null); // the question stays, and its card with it
    return answer("note", text);
  };
  if (!offered.length) return null;
  return html`<div class="detours">
    <div class="line">
      ${offered.map(
        (name) => html`<button
          type="button"
          class="quiet"
          aria-pressed=${name === open}
          onClick=${(event) => event.detail < 2 && choose(name)}
        >
          ${LABELS[name]}
        </button>`,
      )}
    </div>
    ${open === "note" && html`<${Note} onSave=${note} />`}
    ${
      open &&
      open !== "note" &&
      html`<${Menu} key=${open} items=${detours[open]} onPick=${(key) => answer(open, key)} />`
    }
  </div>`;
}

const intoView = (list) => list?.scrollIntoView({ block: "nearest" });

function Menu({ items, onPick }) {
  return html`<ul class="menu" ref=${intoView}>
    ${items.map(
      ({ key, title, detail, depth, state }) => html`<li style=${{ "--depth": depth }}>
        <button type="button" class=${classes("quiet", state)} onClick=${(event) => event.detail < 2 && onPick(key)}>
          <span>${exact(title)}</span>
          <span class="faint">${exact(detail || (["current", "visited"].includes(state) ? state : ""))}</span>
        </button>
      </li>`,
    )}
  </ul>`;
}

function Note({ onSave }) {
  const field = useFocus();
  return html`<form class="line" onSubmit=${submitting(() => onSave(field.current.value))}>
    <input ref=${field} aria-label="Note" placeholder="For the timeline and the report" autocomplete="off" required />
    <button>Add</button>
  </form>`;
}
