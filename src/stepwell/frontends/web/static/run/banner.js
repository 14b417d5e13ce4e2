// The line above the panels, for when the run is not simply here, now and yours to drive.

import { clock } from "../model/wording.js";
import { go, link, useListener } from "../parts/hooks.js";
import { Icon } from "../parts/icons.js";
import { plain } from "../parts/text.js";
import { html } from "../view.js";
import { Resume } from "./dialogs.js";
import { hasState } from "./timeline.js";

export function Banner({ session, view, open }) {
  const { run, state } = session;
  if (session.offline) return banner("failed", "The server does not answer, so this may be out of date. Trying again…");
  if (view.past) return html`<${Past} session=${session} view=${view} />`;
  if (run.successor)
    return banner("", html`This run was reset. <a href=${link({ run: run.successor })}>Go to the new one</a>`);
  if (state.status === "completed") return banner("completed", "The run has completed.");
  if (run.access === "watch") {
    const elsewhere = !run.live && run.status === "running";
    return banner(
      "",
      elsewhere
        ? "Another process has this run, so you can only watch."
        : plain(`${run.owner} lets you watch this run.`),
    );
  }
  if (!state.ended) return null;
  const cause = state.ended.message || state.error_state?.message;
  const words = `The run ${session.over ? "was aborted" : "is stopped"}${cause ? `: ${cause}` : "."}`;
  const resume = html`<button onClick=${() => open(Resume)}>Resume…</button>`;
  return banner(session.over ? "failed" : "", plain(words), resume);
}

const banner = (tone, words, buttons) => html`<div class="banner ${tone}"><p>${words}</p>${buttons}</div>`;

/** A timeline entry is shown in this tab alone. Step Back is the debugger's own, and moves it for all who watch. */
function Past({ session, view: { at, state } }) {
  const entries = session.timeline.entries.filter(hasState);
  const show = (entry) => go({ run: session.id, ...(entry && { at: entry.seq }) });
  const before = entries.findLast((entry) => entry.seq < at);
  const move = (command) => () => session.move(command, state.current_step);
  const own = [before && (() => show(before)), () => show(entries.find((entry) => entry.seq > at)), () => show()];
  const shared = session.mayDrive ? [() => session.order("step_back"), move("step_over"), move("continue")] : [];
  const [earlier, later, present] = at ? own : shared;
  useListener("keydown", ({ key, repeat }) => {
    if (key === "Escape" && !repeat && !document.querySelector("dialog[open]")) present?.();
  });
  const time = entries.find((entry) => entry.seq === at)?.timestamp ?? state.viewing.timestamp;
  return banner(
    "past",
    html`<${Icon} name="past" /> <strong>${clock(time)}</strong> ${state.viewing.note}`,
    html`<button disabled=${!earlier} onClick=${earlier}>Earlier</button>
      <button disabled=${!later} onClick=${later}>Later</button>
      <button disabled=${!present} onClick=${present}>Back to the present <kbd>Esc</kbd></button>`,
  );
}
