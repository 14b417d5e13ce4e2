// Tool outputs as they arrive, and the console under them.

import { api } from "../model/api.js";
import { duration, size } from "../model/wording.js";
import { Complaint, Dialog } from "../parts/frame.js";
import { submitting, useLoaded, useTail } from "../parts/hooks.js";
import { Prose, Where } from "../parts/listing.js";
import { printed } from "../parts/printed.js";
import { exact, plain } from "../parts/text.js";
import { classes, html, memo, useMemo, useRef, useState } from "../view.js";

const PAGE = 256 * 1024;
const ENDING = 4000;

export function Outputs({ session, view, open, terminal }) {
  const { transcript, state } = session;
  const items = transcript.all();
  const showAll = useMemo(() => (item) => open(WholeOutput, { item }), []);
  return html`<section class="heap-view">
    <h3>
      Tool Outputs
      ${terminal.id && !terminal.shown && html`<button class="quiet" onClick=${terminal.toggle}>Show terminal</button>`}
    </h3>
    <div class="scroller" tabindex="0" ...${useTail(view.past)}>
      ${!transcript.whole && html`<p class="empty">The report has the earlier output.</p>`}
      ${transcript.whole && !items.length && html`<p class="empty">What the steps print appears here.</p>`}
      ${items.map(
        (item, index) => html`<${Item}
          key=${item.kind === "typed" ? `typed ${index}` : (item.id ?? item.seq)}
          run=${session.id}
          item=${item}
          showAll=${showAll}
          running=${!state.ended && state.heap.tool_outputs[item.id]?.execution_time === null}
          held=${state.question?.kind === "approval" && state.question.output_id === item.id}
          later=${view.past !== null && item.seq > view.past}
        />`,
      )}
    </div>
    <${Console} session=${session} view=${view} />
  </section>`;
}

/** The stream carries only the start of a flood, and it is the end that tells how things went. */
async function endOf(run, id) {
  const { size: bytes } = await api.get(`runs/${run}/output/${id}`, { limit: 1 });
  return (await api.get(`runs/${run}/output/${id}`, { offset: Math.max(bytes - ENDING, 0) })).output;
}

function Flood({ run, item, running }) {
  const { value } = useLoaded(() => (running ? null : endOf(run, item.id)), [running]);
  return html`<pre>${printed(value ?? item.text)}</pre>`;
}

const Item = memo(({ run, item, running, held, later, showAll }) => {
  const text = item.text ?? item.value;
  return html`<div class=${classes("output", item.kind.replace("prose", "page"), item.level, later && "later")}>
    ${
      item.command &&
      html`<div class="head">
      <code>${exact(item.command)}</code>
      ${item.where && html`<${Where} where=${item.where} />`}
      ${held ? html`<span class="status waiting">not run yet</span>` : html`<${Outcome} ...${{ item, running }} />`}
    </div>`
    }
    ${item.rows && html`<${Prose} rows=${item.rows} />`}
    ${item.cut && html`<button class="quiet more" onClick=${() => showAll(item)}>This is a part. Show all</button>`}
    ${item.spilled ? html`<${Flood} ...${{ run, item, running }} />` : text && html`<pre>${printed(text)}</pre>`}
    ${item.error && html`<pre class="error">${plain(item.error)}</pre>`}
  </div>`;
});

function Outcome({ item: { exit_code: code, took }, running }) {
  if (running) return html`<span class="status running">running</span>`;
  if (took == null) return null;
  const ending = code == null ? "stopped" : `exit ${code}`;
  return html`${code !== 0 && html`<span class="tag failed">${ending}</span>`}
    <span class="faint">${duration(took)}</span>`;
}

function WholeOutput({ session, item, onClose }) {
  const [offset, setOffset] = useState(0);
  const { value, error } = useLoaded(
    () => api.get(`runs/${session.id}/output/${item.id}`, { offset, limit: PAGE }),
    [offset],
  );
  return html`<${Dialog} title="Output" onClose=${onClose}>
    <${Complaint} text=${error?.message} />
    <pre key=${offset} class="whole" tabindex="0">${value && printed(value.output)}</pre>
    <div class="line">
      <button disabled=${!offset} onClick=${() => setOffset(Math.max(offset - PAGE, 0))}>Previous</button>
      <button disabled=${!value?.next} onClick=${() => setOffset(value.next)}>Next</button>
      <button disabled=${!value?.next} onClick=${() => setOffset(value.size - PAGE)}>End</button>
      ${value && html`<span class="faint">From ${size(offset)} of ${size(value.size)}</span>`}
    </div>
  <//>`;
}

function Console({ session, view }) {
  const [text, setText] = useState("");
  const { current: recall } = useRef({ lines: [], back: 0 });
  const onlyExpressions = session.over || view.past;
  const usable = session.mayDrive;
  const ready = usable && !session.evaluating && session.state.status !== "running";
  const enter = async () => {
    const line = text.trim();
    if (!line || !ready) return;
    setText("");
    const reply = await session.evaluate(line, view.frame.id, view.at);
    // As the server spells it, with references in place of secrets, which work just the same.
    Object.assign(recall, { lines: reply ? [...recall.lines, reply.expression] : recall.lines, back: 0 });
  };
  const onKeyDown = (event) => {
    const back = recall.back + { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!(back >= 0 && back <= recall.lines.length)) return;
    event.preventDefault();
    recall.back = back;
    setText(back ? recall.lines.at(-back) : "");
  };
  const hint = onlyExpressions ? "An expression" : "An expression, !shell command, \\command or ;MOO code";
  return html`<form class="console" onSubmit=${submitting(enter)}>
    <input
      aria-label="Console"
      autocomplete="off"
      autocapitalize="off"
      spellcheck=${false}
      disabled=${!usable}
      placeholder=${!usable ? "" : ready ? hint : session.evaluating ? "Running…" : "Pause the run to type into it"}
      value=${text}
      onInput=${(event) => setText(event.target.value)}
      onKeyDown=${onKeyDown}
    />
    ${session.state.shell.where && html`<${Where} where=${session.state.shell.where} />`}
    <span class="faint">${plain(view.frame.procedure)}</span>
  </form>`;
}
