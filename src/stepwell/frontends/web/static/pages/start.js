// A runbook before it is started: what it would do, and what it needs.

import { api } from "../model/api.js";
import { Complaint, Header, Trouble } from "../parts/frame.js";
import { go, submitting, useLoaded, useStored } from "../parts/hooks.js";
import { useInputs } from "../parts/inputs.js";
import { Listing } from "../parts/listing.js";
import { plain } from "../parts/text.js";
import { html, useEffect, useRef, useState } from "../view.js";

const LEVELS = { change: "steps that change or destroy", destroy: "steps that destroy", never: "no step" };

export function Start({ server, file }) {
  const { value: source, error } = useLoaded(() => api.get("runbook", { file }), []);
  return html`<${Header} server=${server} title=${file}><span class="crumb">${plain(file)}</span><//>
    ${error && html`<${Trouble} error=${error} />`}
    ${
      source &&
      html`<main class="start">
      <section class="code-panel" aria-label="Program">
        <div class="scroller" tabindex="0"><${Listing} rows=${source.rows} /></div>
      </section>
      <${Form} file=${file} source=${source} />
    </main>`
    }`;
}

function Form({ file, source }) {
  const { inputs, fields } = useInputs(source.inputs, `inputs:${file}`);
  const [confirm, setConfirm] = useStored(`confirm:${file}`, "destroy");
  const [{ busy, complaint }, setProgress] = useState({});
  const form = useRef();
  useEffect(() => form.current.querySelector(".field input, .primary").focus({ preventScroll: true }), []);
  const start = () => {
    setProgress({ busy: true });
    api.post("execute/start", { file, inputs, confirm }).then(
      (reply) => go({ run: reply.execution_id }),
      (error) => setProgress({ complaint: error.message }),
    );
  };
  return html`<form ref=${form} onSubmit=${submitting(start)}>
    <h1>${plain(source.name)}</h1>
    ${source.script && html`<p class="faint">A script's commands run without asking.</p>`}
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
    <button class="primary" disabled=${busy}>Start paused</button>
  </form>`;
}

function Risks({ rows }) {
  const rated = (risk) => rows.filter((row) => row.label && row.risk === risk).length;
  return html`<p class="line">
    ${["read", "change", "destroy"].map(
      (risk) => rated(risk) > 0 && html`<span class="tag risk-${risk}">${rated(risk)} ${risk}</span>`,
    )}
  </p>`;
}
