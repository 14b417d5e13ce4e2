// Picking a runbook to start, or a run to go back to.

import { api } from "../model/api.js";
import { unsaved } from "../model/storage.js";
import { baseName, count, dayAndClock } from "../model/wording.js";
import { Complaint, Header, Status } from "../parts/frame.js";
import { arrowsAmong, go, link, submitting, useFocus, useLoaded, useStored } from "../parts/hooks.js";
import { Icon } from "../parts/icons.js";
import { plain } from "../parts/text.js";
import { html, useEffect, useState } from "../view.js";

const MOST_FILES = 200;
const RUNS_AT_ONCE = 50;
const LONGEST_COMMAND = 120;
const REFRESH_MS = 3000;
const STATUSES = {
  error: ["step failed", "failed"],
  interrupted: ["stopped", "interrupted"],
  stopped: ["stopped", "interrupted"],
  handed_over: ["handed over", "interrupted"],
};

export const Home = ({ server }) =>
  html`<${Header} server=${server}><span class="crumb">${plain(server.folder)}</span><//>
    <main class="home">
      <div><${Runbooks} />${["operator", "admin"].includes(server.role) && html`<${Paste} />`}</div>
      <div><${Approvals} /><${Runs} user=${server.user} /></div>
    </main>`;

const search = async (words) => (words.trim() ? (await api.get("search", { words })).matches : []);

/** First the files whose names have all the words, which may be scripts, and then the search's other matches. */
function merged(matches, names, filter) {
  const words = filter.toLowerCase().split(/\s+/);
  const named = new Set(names.filter((file) => words.every((word) => file.toLowerCase().includes(word))));
  const ranked = new Map(matches.map((match) => [match.file, match]));
  const order = new Set([...[...ranked.keys()].filter((file) => named.has(file)), ...named, ...ranked.keys()]);
  return [...order].map((file) => ranked.get(file) ?? { file });
}

function Runbooks() {
  const { value, error } = useLoaded(() => api.get("runbooks"), []);
  const [filter, setFilter] = useStored("filter", "", unsaved);
  const found = useLoaded(() => search(filter), [filter]);
  const files = merged(found.value ?? found.previous ?? [], value?.files ?? [], filter);
  // Enter may come before the reply to the last key.
  const openFirst = async () => {
    const [first] = merged(found.value ?? (await search(filter).catch(() => [])), value?.files ?? [], filter);
    if (first) go({ file: first.file });
  };
  const none = filter ? "Nothing matches." : "The folder has no .md, .neuro or .moo file.";
  return html`<section class="card" onKeyDown=${arrowsAmong("input, a")}>
    <h1>Runbooks</h1>
    <form onSubmit=${submitting(openFirst)}>
      <input
        ref=${useFocus()}
        type="search"
        aria-label="Find a runbook"
        placeholder="Find a runbook"
        value=${filter}
        onInput=${(event) => setFilter(event.target.value)}
      />
    </form>
    <${Complaint} text=${(error ?? found.error)?.message} />
    <ul class="files">
      ${files.slice(0, MOST_FILES).map(
        ({ file, title, excerpt }) => html`<li key=${file}>
          <a href=${link({ file })}>
            <${Icon} name="file" />
            <span>
              <span class="faint">${plain(file.slice(0, -baseName(file).length))}</span>${plain(baseName(file))}
              ${title && html`<small><strong>${plain(title)}</strong> ${plain(excerpt)}</small>`}
            </span>
          </a>
        </li>`,
      )}
    </ul>
    ${files.length > MOST_FILES && html`<p class="empty">Type to find among ${count(files.length, "file")}.</p>`}
    ${value && found.value && !files.length && html`<p class="empty">${none}</p>`}
  </section>`;
}

function Paste() {
  const [markdown, setMarkdown] = useStored("pasted", "", unsaved);
  return html`<details class="card" open=${markdown !== "" || undefined}>
    <summary>Paste a runbook</summary>
    <form onSubmit=${submitting(() => go({ pasted: 1 }))}>
      <textarea
        aria-label="Markdown"
        rows="8"
        required
        spellcheck=${false}
        value=${markdown}
        onInput=${(event) => setMarkdown(event.target.value)}
      />
      <button class="primary">Read it</button>
    </form>
  </details>`;
}

function useTick() {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTick(Date.now()), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  return tick;
}

function Approvals() {
  const { value, previous } = useLoaded(() => api.get("approvals"), [useTick()]);
  const yours = (value ?? previous)?.approvals.filter((each) => each.may_decide) ?? [];
  if (!yours.length) return null;
  return html`<section class="card" onKeyDown=${arrowsAmong("a")}>
    <h1>Awaiting your approval</h1>
    <ul class="runs">
      ${yours.map(
        ({ approval, run, command, risk, requester, since }) => html`<li key=${approval}>
          <a href=${link({ run: run.id })}>
            <code class="name">${plain(command.slice(0, LONGEST_COMMAND))}${command[LONGEST_COMMAND] && "…"}</code>
            <span><span class="tag risk-${risk}">${risk}</span></span>
            <small>${plain(`#${run.number} · ${run.name} · asked by ${requester}`)}</small>
            <time class="faint" datetime=${since}>${dayAndClock(since)}</time>
          </a>
        </li>`,
      )}
    </ul>
  </section>`;
}

function Runs({ user }) {
  const tick = useTick();
  const [cursors, setCursors] = useState([]);
  const query = { limit: RUNS_AT_ONCE, ...cursors.at(-1) };
  const { value, previous, error } = useLoaded(() => api.get("runs", query), [tick, cursors]);
  const page = value ?? previous;
  return html`<section class="card" onKeyDown=${arrowsAmong("a")}>
    <h1>Runs</h1>
    <${Complaint} text=${error?.message} />
    ${page?.runs.length === 0 && html`<p class="empty">None yet. Pick a runbook: nothing runs until you step.</p>`}
    <ul class="runs">
      ${page?.runs.map((run) => html`<${RunLine} key=${run.id} run=${run} user=${user} />`)}
    </ul>
    <div class="line">
      ${cursors.length > 0 && html`<button onClick=${() => setCursors(cursors.slice(0, -1))}>Newer</button>`}
      ${page?.next && html`<button onClick=${() => setCursors([...cursors, { before: page.next }])}>Older</button>`}
    </div>
  </section>`;
}

function RunLine({ run, user }) {
  const [word, tone] = run.successor ? ["reset", "interrupted"] : (STATUSES[run.status] ?? [run.status, run.status]);
  const facts = [`#${run.number}`, baseName(run.file), run.status !== "completed" && run.step];
  return html`<li>
    <a href=${link({ run: run.id })}>
      <span class="name">${plain(run.name)}</span>
      <${Status} tone=${tone}>${word}<//>
      <small>${plain([...facts, run.owner !== user && `by ${run.owner}`].filter(Boolean).join(" · "))}</small>
      <time class="faint" datetime=${run.updated}>${dayAndClock(run.updated)}</time>
    </a>
  </li>`;
}
