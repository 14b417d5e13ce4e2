// A runbook before it is started: what it would do, what it needs, and the values that it would take.

import { api } from "../model/api.js";
import { unsaved } from "../model/storage.js";
import { Complaint, Header, Trouble } from "../parts/frame.js";
import { go, link, submitting, useLoaded } from "../parts/hooks.js";
import { useInputs } from "../parts/inputs.js";
import { Listing } from "../parts/listing.js";
import { plain } from "../parts/text.js";
import { html, useEffect, useRef, useState } from "../view.js";

const LEVELS = { change: "steps that change or destroy", destroy: "steps that destroy", never: "no step" };
const CHANGED = "The file, or a value that it would take, has changed. This is how it is now; nothing was started.";

/** With no `file`, of the pasted text. */
export function Start({ server, file }) {
  const program = file ? { file } : { markdown: unsaved.get("pasted", "") };
  const read = () => (file ? api.get("runbook", program) : api.post("runbook", program));
  const { value, error } = useLoaded(read, []);
  const [newer, onChanged] = useState();
  const source = newer ?? value;
  const title = file ?? "Pasted";
  useEffect(() => void (file || program.markdown || location.replace("#")), []);
  return html`<${Header} server=${server} title=${title}><span class="crumb">${plain(title)}</span><//>
    ${error && html`<${Trouble} error=${error} />`}
    ${
      source &&
      html`<main class="start">
      <section class="code-panel" aria-label="Program">
        <div class="scroller" tabindex="0"><${Listing} rows=${source.rows} /></div>
      </section>
      <${Form} ...${{ program, source, read, onChanged }} />
    </main>`
    }`;
}

function Form({ program, source, read, onChanged }) {
  const { inputs, fields } = useInputs(source.inputs, program.file && `inputs:${program.file}`);
  const [confirm, setConfirm] = useState("change");
  const [{ busy, complaint }, setProgress] = useState({});
  const starting = useRef(false); // a second click can come before the button is drawn disabled
  const form = useRef();
  useEffect(() => form.current.querySelector(".field input, .primary").focus({ preventScroll: true }), []);
  const start = async () => {
    if (starting.current) return;
    starting.current = true;
    setProgress({ busy: true });
    try {
      const present = await read();
      if (JSON.stringify(present) !== JSON.stringify(source)) {
        onChanged(present);
        throw new Error(CHANGED);
      }
      go({ run: (await api.post("execute/start", { ...program, inputs, confirm })).execution_id });
    } catch (error) {
      starting.current = false;
      setProgress({ complaint: error.message });
    }
  };
  return html`<form ref=${form} onSubmit=${submitting(start)}>
    <h1>${plain(source.name)}</h1>
    ${source.script && html`<p class="faint">A script's commands run without asking.</p>`}
    ${program.file && html`<${LiveRuns} file=${program.file} />`}
    <${Risks} rows=${source.rows} />
    ${source.problems.map(
      ({ line, message, severity }) => html`<p class=${severity === "error" ? "complaint" : "caution"}>
        Line ${line}: ${plain(message)}
      </p>`,
    )}
    ${fields}
    ${
      !source.script &&
      html`<label class="field">
      <span>On Continue, ask before</span>
      <select value=${confirm} onChange=${(event) => setConfirm(event.target.value)}>
        ${Object.entries(LEVELS).map(([level, words]) => html`<option value=${level}>${words}</option>`)}
      </select>
    </label>`
    }
    <${Complaint} text=${complaint} />
    <button class="primary" disabled=${busy || source.may_start === false}>Start paused</button>
    ${source.may_start === false && html`<p class="faint">Only an operator of its folder can start it.</p>`}
  </form>`;
}

function LiveRuns({ file }) {
  const { value } = useLoaded(() => api.get("runbook/runs", { file }), []);
  return value?.runs.map(
    ({ id, text, access }) =>
      html`<p class="caution">${plain(text)} ${access && html`<a href=${link({ run: id })}>Open it</a>`}</p>`,
  );
}

function Risks({ rows }) {
  const rated = (risk) => rows.filter((row) => row.label && row.risk === risk).length;
  return html`<p class="line">
    ${["read", "change", "destroy"].map(
      (risk) => rated(risk) > 0 && html`<span class="tag risk-${risk}">${rated(risk)} ${risk}</span>`,
    )}
  </p>`;
}
