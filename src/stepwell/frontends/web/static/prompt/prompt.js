// What the run is waiting to be told: consent, values, a choice, a machine, or what to do about a failure.

import { api } from "../model/api.js";
import { withoutMarks } from "../model/wording.js";
import { Complaint } from "../parts/frame.js";
import { submitting, useLoaded } from "../parts/hooks.js";
import { Where } from "../parts/listing.js";
import { printed } from "../parts/printed.js";
import { disguised, exact, plain } from "../parts/text.js";
import { html, useState } from "../view.js";
import { Approval } from "./approval.js";
import { Advice, Card, Choices, Command, Editor, singleClick, useTyping } from "./card.js";
import { useValues } from "./values.js";

const KINDS = { approval: Approval, consent: Consent, choice: Choice, where: Machine };
const REPLY = " reply"; // the name of a field that is the answer's text, which no variable can have

export function Prompt({ session, view }) {
  const { state } = session;
  const asked = state.question ?? (state.error_state?.options.length ? state.error_state : null);
  if (!asked || view.past || session.run.successor) return null;
  // What was typed for one question must never be offered for another.
  const key = JSON.stringify([session.id, asked.id, asked.step, asked.name ?? asked.approval]);
  const Kind = state.question ? (KINDS[asked.kind] ?? Question) : Failure;
  const answer = (action, text = "", values = {}) =>
    session.advance("answer", state, { question: asked.id, action, text, values, wait: false });
  return html`<${Kind} key=${key} draft=${key} card=${{ asked, answer, session }} />`;
}

function wording({ doubts, command, language, path }) {
  const has = (kind) => doubts.some((doubt) => doubt.kind === kind);
  if (has("stay")) return ["Stay in this shell?", { yes: "Stay", here: "Go on on this machine" }];
  if (has("console")) return [`Type this into the ${language} console`, { yes: "Done" }];
  if (has("manual") && !command) return ["Do this by hand", { yes: "Done" }];
  if (path) return [`Write ${path}?`, { yes: "Write it", all: "Write it, and run later changes" }];
  return command ? ["Run this?", {}] : ["Go ahead?", { yes: "Yes", skip: "No" }];
}

/** The buttons come after the command and scroll with it, so a long one cannot be approved with its end unseen. */
function Consent({ card, draft }) {
  const { asked, answer, session } = card;
  const [typing, setTyping] = useTyping(draft);
  const { values, form } = useValues(asked, draft);
  const filled = useFilled(card, values);
  const [title, labels] = wording(asked);
  const sentence = asked.command ? "" : withoutMarks(session.state.current_step.text);
  const choose = (action) =>
    action === "edit"
      ? setTyping({ action, text: asked.editable })
      : answer(action, "", ["yes", "all"].includes(action) ? values : {});
  const tags = html`${asked.command && html`<span class="tag risk-${asked.risk}">${asked.risk}</span>`}
    ${asked.where && html`<${Where} where=${asked.where} />`}`;
  const destroys = asked.risk === "destroy";
  // Where the question would come again whatever the consent, `all` would promise too much.
  const actions = asked.options.filter((action) => action !== "all" || (!destroys && !asked.doubts.length));
  const unready = filled.ready ? [] : ["yes", "all"];
  return html`<${Card} tone=${destroys ? "failed" : "waiting"} wary ...${{ title, tags, ...card }}>
    ${asked.doubts.map((doubt) => html`<p>${plain(doubt.text)}</p>`)}
    ${!withoutMarks(asked.text + asked.prose).includes(sentence) && html`<p><strong>${plain(sentence)}</strong></p>`}
    ${form}
    <${Complaint} text=${filled.error} />
    <${Command} text=${filled.command} language=${asked.language} />
    <${Known} asked=${asked} />
    <${Advice} text=${asked.advice} />
    ${
      typing
        ? html`<${Editor} ...${{ typing, setTyping, answer }} />`
        : html`<div class="line">
          <${Choices} lead=${destroys ? "danger" : "primary"} ...${{ actions, choose, labels, unready }} />
        </div>`
    }
  <//>`;
}

/** A form's command is quoted by the server. It is `ready` once what is shown is what these values make of it. */
function useFilled({ asked, session }, values) {
  const given = asked.fields.filter((each) => !each.secret && values[each.name] !== "");
  const known = Object.fromEntries(given.map(({ name }) => [name, values[name]]));
  const body = { execution_id: session.id, question: asked.id, values: known };
  const preview = () => (given.length && session.mayDrive ? api.post("execute/preview", body) : asked);
  const { value, previous, error } = useLoaded(preview, [JSON.stringify(known)]);
  const whole = asked.fields.every((each) => values[each.name] !== "");
  const ready = !asked.fields.length || (whole && Boolean(value));
  return { command: (value ?? previous ?? asked).command, ready, error: error?.message };
}

function Known({ asked: { sources, values } }) {
  const told = new Set(sources.map(({ label }) => label.replace(/^\$\{?|\}$/g, "")));
  const others = Object.entries(values).filter(([name]) => !told.has(name));
  return [...sources, ...others.map(([label, value]) => ({ label, value }))].map(
    ({ label, value, origin }) =>
      html`<pre class="known">${exact(`${label} = ${value}`)} <span class="faint">${plain(origin ?? "")}</span></pre>`,
  );
}

function Failure({ card, draft }) {
  const { asked, answer } = card;
  const [typing, setTyping] = useTyping(draft);
  const texts = { edit: asked.suggestion || asked.editable, manual: "" };
  const choose = (action) => (action in texts ? setTyping({ action, text: texts[action] }) : answer(action));
  const hints = Object.fromEntries(asked.options.map(({ action, description }) => [action, description]));
  const destroys = asked.risk === "destroy";
  const tags = html`<span class="tag failed">${asked.kind} error</span>
    ${destroys && html`<span class="tag risk-destroy">destroy</span>`}`;
  const [labels, lead] = destroys ? [{ retry: "Run it again" }, "danger"] : [{}, "primary"];
  return html`<${Card} tone="failed" title="This step failed" wary=${asked.risk !== "read"} ...${{ tags, ...card }}>
    <p>${plain(asked.message)}</p>
    ${asked.may_have_run && html`<p class="caution">It may have run, wholly or in part. Look before you retry.</p>`}
    <${Command} text=${asked.command} />
    ${asked.output && html`<div class="ending" tabindex="0"><pre>${printed(asked.output)}</pre></div>`}
    <${Advice} text=${asked.advice} />
    ${asked.suggestion && html`<p>It suggests this, which Edit offers:</p><${Command} text=${asked.suggestion} />`}
    ${
      typing
        ? html`<${Editor} secret=${asked.secret} ...${{ typing, setTyping, answer }} />`
        : html`<div class="line">
            <${Choices} actions=${Object.keys(hints)} ...${{ choose, hints, labels, lead }} />
          </div>`
    }
  <//>`;
}

function Choice({ card }) {
  const { asked, answer } = card;
  const [picked, pick] = useState([]);
  const toggle = (key) => pick(picked.includes(key) ? picked.filter((each) => each !== key) : [...picked, key]);
  const choose = (action) => answer(action, action === "choose" ? picked.join(",") : "");
  const labels = { choose: picked.length > 1 ? "Take these" : "Take this", all: "All, in order", skip: "None" };
  return html`<${Card} tone="waiting" title=${asked.text} ...${card}>
    ${asked.reason && html`<p class="faint">Read as a choice: ${plain(asked.reason)}.</p>`}
    ${asked.alternatives.map(
      ({ key, title, summary }) => html`<label class="alternative">
        <input type="checkbox" checked=${picked.includes(key)} onChange=${() => toggle(key)} />
        <strong>${plain(withoutMarks(title))}</strong> <span class="faint">${plain(withoutMarks(summary))}</span>
      </label>`,
    )}
    <div class="line">
      <${Choices}
        actions=${asked.options}
        lead="primary"
        unready=${picked.length ? [] : ["choose"]}
        ...${{ choose, labels, hints: {} }}
      />
    </div>
  <//>`;
}

function Machine({ card, draft }) {
  const { asked, answer } = card;
  const opener = { name: REPLY, question: asked.text, placeholder: asked.language ? "" : "ssh HOST", required: true };
  const { values, form } = useValues(asked, draft, [opener, ...asked.fields]);
  const { [REPLY]: text, ...others } = values;
  const given = Object.fromEntries(Object.entries(others).filter(([, value]) => value !== ""));
  const labels = asked.language ? { here: "I type it myself" } : {};
  return html`<${Card} tone="waiting" title=${asked.language ? "Which console?" : "Which machine?"} ...${card}>
    <${Command} text=${asked.command} language=${asked.language} />
    <${Answering} verb="Run it there" onAnswer=${() => answer("answer", text, given)} ...${{ card, text, labels }}>
      ${form}
    <//>
  <//>`;
}

function Question({ card, draft }) {
  const { asked, answer } = card;
  const [own] = asked.fields;
  const field = own ?? { name: REPLY, question: asked.text, default: asked.default };
  const { values, form } = useValues(asked, draft, [{ ...field, secret: asked.secret }]);
  const text = values[field.name];
  return html`<${Card} tone="waiting" title=${asked.kind === "input" ? "An input is needed" : "A question"} ...${card}>
    <${Answering} verb="Answer" onAnswer=${() => answer("answer", text)} ...${{ card, text }}>${form}<//>
  <//>`;
}

const Answering = ({ card: { asked, answer }, text, verb, labels, onAnswer, children }) =>
  html`<form onSubmit=${submitting(onAnswer)}>
    ${children}
    ${!asked.secret && disguised(text) && html`<${Command} text=${text} />`}
    <div class="line">
      <button class="primary" onClick=${singleClick}>${verb}</button>
      <${Choices} labels=${labels} actions=${asked.options.filter((action) => action !== "answer")} choose=${answer} />
    </div>
  </form>`;
