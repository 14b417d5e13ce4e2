// What the run is waiting to be told: consent, an answer, a machine, or what to do about a failure.

import { baseName, withoutMarks } from "../model/wording.js";
import { submitting, useFocus, useStored } from "../parts/hooks.js";
import { Where } from "../parts/listing.js";
import { disguised, exact, plain, printed } from "../parts/text.js";
import { html, useLayoutEffect, useRef, useState } from "../view.js";

const ARMING_MS = 500; // a click that comes sooner was meant for what the card has just covered
const LABELS = {
  yes: "Run it",
  all: "Run it and later changes",
  skip: "Skip",
  edit: "Edit…",
  quit: "End the run",
  here: "Run it here",
  retry: "Retry",
  manual: "Type its result…",
  abort: "Abort",
  repair: "Repair from git",
  explain: "Explain",
};
const HINTS = { all: "Run it, and from now on ask only before steps that destroy", quit: "After its clean-ups" };

export function Prompt({ session, view }) {
  const { question, error_state: error } = session.state;
  const asked = question ?? (error?.options.length ? error : null);
  if (!asked || view.past || session.run.successor) return null;
  // What was typed for one question must never be offered for another.
  const key = JSON.stringify([session.id, asked.id, asked.step, asked.name]);
  const Kind = !question ? Failure : question.kind === "consent" ? Consent : Question;
  const answer = (action, text) => session.answer(asked.id, action, text);
  return html`<${Kind} key=${key} draft=${key} asked=${asked} answer=${answer} session=${session} />`;
}

/** The focus goes to the card and never to a button: Enter alone runs nothing. */
function Card({ tone, title, tags, asked, session, armed = true, children }) {
  const ref = useRef();
  useLayoutEffect(() => {
    if (document.activeElement.matches("input, textarea")) return;
    (ref.current.querySelector("input:enabled, textarea:enabled") ?? ref.current).focus({ preventScroll: true });
  }, []);
  return html`<section ref=${ref} class="prompt ${tone}" tabindex="-1" role="group" aria-label=${title}>
    <header>
      <h2>${plain(title)}</h2>
      ${tags}
      ${asked.line > 0 && html`<span class="faint">${plain(baseName(asked.file) || "line")}:${asked.line}</span>`}
    </header>
    <fieldset disabled=${!session.mayDrive || !armed}>${children}</fieldset>
  </section>`;
}

/** The second click of a double one would land on the next question, which nobody has read. */
const Choices = ({ actions, choose, labels, hints = HINTS, lead }) =>
  actions.map(
    (action) => html`<button
      type="button"
      class=${action === actions[0] ? lead : ""}
      title=${hints[action]}
      onClick=${(event) => event.detail < 2 && choose(action)}
    >
      ${labels?.[action] ?? LABELS[action] ?? action}
    </button>`,
  );

const Command = ({ text }) => text && html`<pre class="command">${exact(text)}</pre>`;

const Advice = ({ text }) => text && html`<p class="advice"><strong>The model says:</strong> ${plain(text)}</p>`;

/** The buttons come after the command and scroll with it, so a long one cannot be approved with its end unseen. */
function Consent({ asked, answer, draft, session }) {
  const [typing, setTyping] = useStored(`typing:${draft}`, null);
  const [armed, arm] = useState(false);
  useLayoutEffect(() => void setTimeout(() => arm(true), ARMING_MS), []);
  const manual = !asked.command && asked.doubts.some((doubt) => doubt.kind === "manual");
  const title = manual ? "Do this by hand" : asked.command ? "Run this?" : "Go ahead?";
  const labels = manual ? { yes: "Done" } : asked.command ? {} : { yes: "Yes", skip: "No" };
  const sentence = asked.command ? "" : withoutMarks(session.state.current_step.text);
  const choose = (action) => (action === "edit" ? setTyping({ action, text: asked.editable }) : answer(action));
  const tags = html`${asked.command && html`<span class="tag risk-${asked.risk}">${asked.risk}</span>`}
    ${asked.where && html`<${Where} where=${asked.where} />`}`;
  const destroys = asked.risk === "destroy";
  // Where the question would come again whatever the consent, `all` would promise too much.
  const actions = asked.options.filter((action) => action !== "all" || (!destroys && !asked.doubts.length));
  return html`<${Card} tone=${destroys ? "failed" : "waiting"} ...${{ title, tags, asked, session, armed }}>
    ${asked.doubts.map((doubt) => html`<p>${plain(doubt.text)}</p>`)}
    ${!withoutMarks(asked.text).includes(sentence) && html`<p><strong>${plain(sentence)}</strong></p>`}
    <${Command} text=${asked.command} />
    ${Object.entries(asked.values).map(([name, value]) => html`<pre>${exact(`${name} = ${value}`)}</pre>`)}
    <${Advice} text=${asked.advice} />
    ${
      typing
        ? html`<${Editor} ...${{ typing, setTyping, answer }} />`
        : html`<div class="line">
          <${Choices} actions=${actions} lead=${destroys ? "danger" : "primary"} ...${{ choose, labels }} />
        </div>`
    }
  <//>`;
}

function Failure({ asked, answer, draft, session }) {
  const [typing, setTyping] = useStored(`typing:${draft}`, null);
  const texts = { edit: asked.suggestion || asked.editable, manual: "" };
  const choose = (action) => (action in texts ? setTyping({ action, text: texts[action] }) : answer(action));
  const hints = Object.fromEntries(asked.options.map(({ action, description }) => [action, description]));
  const tags = html`<span class="tag failed">${asked.kind} error</span>`;
  return html`<${Card} tone="failed" title="This step failed" ...${{ tags, asked, session }}>
    <p>${plain(asked.message)}</p>
    ${asked.may_have_run && html`<p class="caution">It may have run, wholly or in part. Look before you retry.</p>`}
    <${Command} text=${asked.command} />
    ${asked.output && html`<div class="ending" tabindex="0"><pre>${printed(asked.output)}</pre></div>`}
    <${Advice} text=${asked.advice} />
    ${asked.suggestion && html`<p>It suggests this, which Edit offers:</p><${Command} text=${asked.suggestion} />`}
    ${
      typing
        ? html`<${Editor} ...${{ typing, setTyping, answer }} />`
        : html`<div class="line">
            <${Choices} actions=${Object.keys(hints)} lead="primary" ...${{ choose, hints }} />
          </div>`
    }
  <//>`;
}

function Editor({ typing: { action, text }, setTyping, answer }) {
  const editing = action === "edit";
  const field = useFocus();
  const send = async () => (await answer(action, text)) && setTyping(null);
  const onKeyDown = (event) => {
    if (event.key === "Escape") setTyping(null);
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) send();
  };
  useLayoutEffect(() => void field.current.form.scrollIntoView({ block: "nearest" }), []);
  return html`<form onSubmit=${submitting(send)} onKeyDown=${onKeyDown}>
    <label class="field">
      <small>${editing ? "Run this instead. The file stays as it is." : "Take this as the command's output."}</small>
      <textarea
        ref=${field}
        rows=${text.split("\n").length + 1}
        spellcheck=${false}
        value=${text}
        onInput=${(event) => setTyping({ action, text: event.target.value })}
      />
    </label>
    ${disguised(text) && html`<p class="caution">It holds characters that do not show:</p><${Command} text=${text} />`}
    <div class="line">
      <button class="primary">${editing ? "Run this" : "Use this"} <kbd>Ctrl+Enter</kbd></button>
      <button type="button" onClick=${() => setTyping(null)}>Cancel</button>
    </div>
  </form>`;
}

function Question({ asked, answer, draft, session }) {
  const [text, setText] = useStored(!asked.secret && `answer:${draft}`, asked.default ?? "");
  const where = asked.kind === "where";
  const title = where ? "Which machine?" : asked.kind === "input" ? "An input is needed" : "A question";
  return html`<${Card} tone="waiting" ...${{ title, asked, session }}>
    <${Command} text=${asked.command} />
    <form onSubmit=${submitting(() => answer("answer", text))}>
      <label class="field">
        <span>${plain(asked.text)}</span>
        <input
          type=${asked.secret ? "password" : "text"}
          autocomplete="off"
          spellcheck=${false}
          required=${where}
          placeholder=${where ? "ssh HOST" : ""}
          value=${text}
          onInput=${(event) => setText(event.target.value)}
          onKeyDown=${(event) => event.repeat && event.key === "Enter" && event.preventDefault()}
        />
      </label>
      ${!asked.secret && disguised(text) && html`<${Command} text=${text} />`}
      <div class="line">
        <button class="primary" onClick=${(event) => event.detail > 1 && event.preventDefault()}>
          ${where ? "Run it there" : "Answer"}
        </button>
        <${Choices} actions=${asked.options.filter((action) => action !== "answer")} choose=${answer} />
      </div>
    </form>
  <//>`;
}
