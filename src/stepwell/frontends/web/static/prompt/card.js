// What every question's card is made of.

import { unsaved } from "../model/storage.js";
import { baseName } from "../model/wording.js";
import { Complaint } from "../parts/frame.js";
import { submitting, useFocus, useStored, useUnsaved } from "../parts/hooks.js";
import { Prose } from "../parts/listing.js";
import { disguised, exact, plain } from "../parts/text.js";
import { html, useLayoutEffect, useRef, useState } from "../view.js";
import { Detours } from "./detours.js";

const ARMING_MS = 500; // a click that comes sooner was meant for what the card has just covered
const LABELS = {
  yes: "Run it",
  all: "Run it and later changes",
  skip: "Skip",
  edit: "Edit…",
  quit: "End the run",
  here: "Run it here",
  leave: "Leave this shell",
  retry: "Retry",
  manual: "Type its result…",
  abort: "Abort",
  repair: "Repair from git",
  explain: "Explain",
};
const HINTS = { all: "Run it, and from now on ask only before steps that destroy", quit: "After its clean-ups" };

/** The focus goes to the card and never to a button: Enter alone runs nothing. A `wary` one takes no early click. */
export function Card({ tone, title, tags, asked, answer, session, wary, usable = session.mayDrive, children }) {
  const ref = useRef();
  const [armed, arm] = useState(!wary);
  useLayoutEffect(() => void setTimeout(() => arm(true), ARMING_MS), []);
  useLayoutEffect(() => {
    const typing = document.activeElement.matches("input, textarea");
    const first = ref.current.querySelector("input:enabled, textarea:enabled, select:enabled");
    if (!typing) (first ?? ref.current).focus({ preventScroll: true });
  }, [armed]);
  return html`<section ref=${ref} class="prompt ${tone}" tabindex="-1" role="group" aria-label=${title}>
    <header>
      <h2>${plain(title)}</h2>
      ${tags}
      ${asked.line > 0 && html`<span class="faint">${plain(baseName(asked.file) || "line")}:${asked.line}</span>`}
    </header>
    ${asked.prose_rows?.length > 0 && html`<${Prose} rows=${asked.prose_rows} />`}
    <fieldset disabled=${!usable || !armed}>
      <${Complaint} text=${asked.error} />
      ${children}
      <${Detours} asked=${asked} answer=${answer} />
    </fieldset>
  </section>`;
}

/** The second click of a double one would land on the next question, which nobody has read. */
export const Choices = ({ actions, choose, labels, hints = HINTS, lead, unready = [] }) =>
  actions.map(
    (action) => html`<button
      type="button"
      class=${action === actions[0] ? lead : ""}
      title=${hints[action]}
      disabled=${unready.includes(action)}
      onClick=${(event) => event.detail < 2 && choose(action)}
    >
      ${labels?.[action] ?? LABELS[action] ?? action}
    </button>`,
  );

export function Command({ text, language }) {
  if (!text) return null;
  if (language !== "diff") return html`<pre class="command">${exact(text)}</pre>`;
  const look = (line) => ({ "+": "added", "-": "removed", "@": "faint" })[line[0]];
  const lines = text.split(/(?<=\n)/).map((line) => html`<span class=${look(line)}>${exact(line)}</span>`);
  return html`<pre class="command">${lines}</pre>`;
}

export const Advice = ({ text }) =>
  text && html`<p class="advice"><strong>The model says:</strong> ${plain(text)}</p>`;

/** A command or a result that is being typed: `{action, text}`, or null. It may hold a secret, so it is not stored. */
export const useTyping = (draft) => useStored(`typing:${draft}`, null, unsaved);

export function Editor({ typing: { action, text }, setTyping, answer, secret }) {
  const editing = action === "edit";
  const field = useFocus();
  const send = async () => (await answer(action, text)) && setTyping(null);
  const onKeyDown = (event) => {
    if (event.key === "Escape") setTyping(null);
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) send();
  };
  useUnsaved();
  useLayoutEffect(() => void field.current.form.scrollIntoView({ block: "nearest" }), []);
  const bound = { ref: field, value: text, onInput: (event) => setTyping({ action, text: event.target.value }) };
  const hidden = secret && !editing;
  return html`<form onSubmit=${submitting(send)} onKeyDown=${onKeyDown}>
    <label class="field">
      <small>${editing ? "Run this instead. The file stays as it is." : "Take this as the command's output."}</small>
      ${
        hidden
          ? html`<input type="password" autocomplete="off" ...${bound} />`
          : html`<textarea rows=${text.split("\n").length + 1} spellcheck=${false} ...${bound} />`
      }
    </label>
    ${
      !hidden &&
      disguised(text) &&
      html`<p class="caution">It holds characters that do not show:</p><${Command} text=${text} />`
    }
    <div class="line">
      <button class="primary" onClick=${singleClick}>${editing ? "Run this" : "Use this"} <kbd>Ctrl+Enter</kbd></button>
      <button type="button" onClick=${() => setTyping(null)}>Cancel</button>
    </div>
  </form>`;
}

export const singleClick = (event) => event.detail > 1 && event.preventDefault();
