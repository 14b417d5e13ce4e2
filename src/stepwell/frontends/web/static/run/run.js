// The debugger's page: it lays the panels out, and decides which task, frame and moment they show.

import { api } from "../model/api.js";
import { Session } from "../model/session.js";
import { statusOf } from "../model/wording.js";
import { Header, Status, Trouble } from "../parts/frame.js";
import { go, link, useLoaded, useStored } from "../parts/hooks.js";
import { IconButton } from "../parts/icons.js";
import { plain } from "../parts/text.js";
import { Prompt } from "../prompt/prompt.js";
import { classes, html, useEffect, useMemo, useState } from "../view.js";
import { Alerts } from "./alerts.js";
import { Banner } from "./banner.js";
import { CodePanel } from "./code.js";
import { Controls } from "./controls.js";
import { Keys, Resume } from "./dialogs.js";
import { Breakpoints, Memory, Secrets, Tasks, Tokens } from "./facts.js";
import { Outputs } from "./outputs.js";
import { Notes } from "./notes.js";
import { Report, Share } from "./sharing.js";
import { Splitter } from "./splitter.js";
import { Stack } from "./stack.js";
import { TerminalPanel, useTerminal } from "./terminal.js";
import { TimelineView } from "./timeline.js";

const TABS = { code: "Program", facts: "State", outputs: "Output", timeline: "Timeline" };
const REDRAW_MS = 30;

export function Run({ server, id, at }) {
  const session = useSession(id);
  const source = useLoaded(() => session.state && api.get(`runs/${id}/source`), [!session.state]);
  const [main, setMain] = useState();
  if (source.value && !main) setMain(source.value);
  const error = session.failure ?? (!main && source.error);
  if (error || !main) return html`<${Header} server=${server} />${error && html`<${Trouble} error=${error} />`}`;
  return html`<${Debugger} server=${server} session=${session} main=${main} at=${Number(at) || null} />`;
}

/** A flood of events is drawn a batch at a time. */
function useSession(id) {
  const [, redraw] = useState();
  const session = useMemo(() => {
    let timer = null;
    const draw = () => {
      timer = null;
      redraw({});
    };
    return new Session(id, () => (timer ??= setTimeout(draw, REDRAW_MS)));
  }, []);
  useEffect(() => session.open(), []);
  return session;
}

/** What the panels show. A task or frame that was picked holds until the run moves. */
function useView(session, at) {
  const past = useLoaded(() => at && api.get(`runs/${session.id}/state`, { at }), [at]);
  useEffect(() => void (past.error?.status && location.replace(link({ run: session.id }))), [past.error]);
  const earlier = at && (past.value ?? past.previous)?.state;
  const state = earlier || session.state;
  const moment = JSON.stringify([state.current_step, state.task, state.viewing?.seq]);
  const [choice, choose] = useState({});
  const picked = choice.moment === moment ? choice : {};
  const task = state.viewing ? null : state.tasks.find((each) => each.id === picked.task && each.id !== state.task);
  const { stack, current_step: step } = task ?? state;
  const neighbour = async (side) => {
    const from = at || state.viewing?.seq || state.seq + 1;
    const found = await api.get(`runs/${session.id}/state`, { [side]: from }).catch((error) => {
      if (side !== "after" || error.status !== 404) throw error; // after the last step comes the present
    });
    go({ run: session.id, ...(found && { at: found.state.viewing.seq }) });
  };
  return {
    state,
    stack,
    step,
    turn: (side) => session.attempt(() => neighbour(side)),
    at,
    past: at ?? state.viewing?.seq ?? null, // from the moment that it is asked for, so that no key runs a step
    task: task?.id ?? null,
    frame: stack.find((each) => each.id === picked.frame) ?? stack.at(-1),
    pickTask: (id) => choose({ moment, task: id }),
    pickFrame: (id) => choose({ ...picked, moment, frame: id }),
  };
}

function Debugger({ server, session, main, at }) {
  const view = useView(session, at);
  const [tab, setTab] = useStored("tab", "code");
  const [dialog, setDialog] = useState(null);
  const open = (Kind, props) => setDialog({ Kind, props });
  const shared = { session, view, main, open, terminal: useTerminal(session) };
  const [word, tone] = statusOf(session.state);
  const { run, lacking } = session;
  useEffect(() => void (lacking.length && open(Resume)), [lacking]);
  return html`<${Header} server=${server} title=${`${word} · ${run.name}`}>
      <h1 class="crumb">${plain(run.name)} <span class="faint" title=${run.id}>#${run.number}</span></h1>
      <span role="status"><${Status} tone=${tone}>${word}<//></span>
      <span class="spring" />
      ${run.owned && html`<button class="quiet share" onClick=${() => open(Share)}>Share</button>`}
      <button class="quiet share" onClick=${() => open(Notes)}>Notes</button>
      <button class="quiet share" onClick=${() => open(Report)}>Report</button>
      <${IconButton} name="keys" label="Keys" onClick=${() => open(Keys)} />
    <//>
    <main class=${classes("debugger-interface", `shows-${tab}`, view.past && "in-the-past")}>
      <${Controls} ...${shared} />
      <${Alerts} ...${shared} /><${Banner} ...${shared} />
      <nav class="tabs" aria-label="Panels">
        ${Object.entries(TABS).map(
          ([name, label]) => html`<button aria-pressed=${name === tab} onClick=${() => setTab(name)}>${label}</button>`,
        )}
      </nav>
      <div class="panels">
        <div class="program">
          <${CodePanel} ...${shared} /><${TerminalPanel} ...${shared} /><${Prompt} ...${shared} />
        </div>
        <${Splitter} name="columns" label="Width of the program" initial=${50} />
        <div class="state-panel">
          <h2 class="unseen">State</h2>
          <div class="upper">
            <div class="facts">
              <${Stack} ...${shared} /><${Memory} ...${shared} /><${Breakpoints} ...${shared} />
              <${Secrets} ...${shared} />
            </div>
            <${Tasks} ...${shared} /><${TimelineView} ...${shared} /><${Tokens} ...${shared} />
          </div>
          <${Splitter} name="rows" label="Height of the state" initial=${58} />
          <${Outputs} ...${shared} />
        </div>
      </div>
    </main>
    ${dialog && html`<${dialog.Kind} ...${shared} ...${dialog.props} onClose=${() => setDialog(null)} />`}
    ${
      session.complaint &&
      html`<div class="toast complaint" role="alert">
      <span>${plain(session.complaint)}</span>
      <${IconButton} name="close" label="Dismiss" onClick=${() => session.dismiss()} />
    </div>`
    }`;
}
