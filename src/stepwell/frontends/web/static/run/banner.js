// The line above the panels, for when the run is not simply here, now and yours to drive.

import { api } from "../model/api.js";
import { addressOf, clock, withoutMarks } from "../model/wording.js";
import { go, link, useListener, useLoaded } from "../parts/hooks.js";
import { Icon } from "../parts/icons.js";
import { plain } from "../parts/text.js";
import { html } from "../view.js";
import { Resume } from "./dialogs.js";

export function Banner({ session, view, open }) {
  const { run, state } = session;
  if (session.offline)
    return banner("failed", "The server does not answer, so this may be out of date. Trying again…");
  if (view.past) return html`<${Past} session=${session} view=${view} />`;
  if (run.successor)
    return banner("", html`This run was reset. <a href=${link({ run: run.successor })}>Go to the new one</a>`);
  if (run.status === "handed_over") return banner("", "This run was handed over, and goes on elsewhere.");
  if (state.status === "completed") return html`<${Completed} session=${session} />`;
  if (state.question?.kind === "approval") return null;
  if (run.access === "watch") {
    const elsewhere = !run.live && run.status === "running";
    return banner(
      "",
      elsewhere
        ? "Another process has this run, so you can only watch."
        : plain(`This is ${run.owner}'s run. You can watch it.`),
    );
  }
  if (!state.ended) return null;
  const cause = state.ended.message || state.error_state?.message;
  const aborted = state.ended.status === "failed";
  const words = `The run ${aborted ? "was aborted" : "is stopped"}${cause ? `: ${cause}` : "."}`;
  const resume = html`<button onClick=${() => open(Resume)}>Resume…</button>`;
  return banner(aborted ? "failed" : "", plain(words), resume);
}

const banner = (tone, words, buttons) => html`<div class="banner ${tone}"><p>${words}</p>${buttons}</div>`;

function Completed({ session }) {
  const { value } = useLoaded(() => api.get(`runs/${session.id}/not-done`), []);
  const left = value?.not_done ?? [];
  const item = ({ line, what, reason }) =>
    html`<li>${plain(withoutMarks(what))}: ${reason} ${line > 0 && html`<span class="faint">line ${line}</span>`}</li>`;
  if (!left.length) return banner("completed", "The run has completed.");
  return banner("waiting", "The run has completed, but did not do:", html`<ul class="not-done">${left.map(item)}</ul>`);
}

/** The past is looked at in this tab alone, and no button here sends a move. */
function Past({ session, view }) {
  const { viewing, current_step: step } = view.state;
  // Another client may have stepped the debugger itself back.
  const present = () => (view.at ? go({ run: session.id }) : session.mayDrive && session.order("present"));
  useListener("keydown", ({ key, repeat }) => {
    if (key === "Escape" && !repeat && !document.querySelector("dialog[open]")) present();
  });
  if (!viewing) return banner("past", "Reading the journal…");
  return banner(
    "past",
    html`<${Icon} name="past" />
      <strong> ${clock(viewing.timestamp)}, ${viewing.when} <code>${plain(addressOf(step))}</code>.</strong>
      ${" "}${viewing.note}`,
    html`${session.state.breakpoints.length > 0 &&
      html`<button onClick=${() => view.turn("breakpoint_before")}>Last breakpoint</button>`}
      <button onClick=${() => view.turn("before")}>Earlier</button>
      <button onClick=${() => view.turn("after")}>Later</button>
      <button onClick=${present}>Back to the present <kbd>Esc</kbd></button>`,
  );
}
