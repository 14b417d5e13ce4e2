// What has happened, oldest first. An entry links to the state at that point.

import { isStep } from "../model/timeline.js";
import { clock } from "../model/wording.js";
import { arrowsAmong, link, useTail } from "../parts/hooks.js";
import { Icon } from "../parts/icons.js";
import { Where } from "../parts/listing.js";
import { plain } from "../parts/text.js";
import { classes, html, memo, useEffect } from "../view.js";

const VERBS = {
  program_start: "started",
  program_end: "run",
  variable_set: "set",
  task_killed: "killed a task",
  jumped: "jumped to",
};

/** Before the first step there is no state to show. */
export const hasState = (entry) => entry.action !== "program_start";

export function TimelineView({ session, view }) {
  const { timeline, id } = session;
  const tail = useTail();
  const stop = view.at ?? timeline.entries.at(-1)?.seq;
  useEffect(() => tail.ref.current.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }), [view.at]);
  return html`<section class="timeline">
    <h3>Timeline</h3>
    <div class="scroller" ...${tail} onKeyDown=${arrowsAmong("a[href]")}>
      ${timeline.start > 0 &&
      html`<button class="quiet more" onClick=${() => session.attempt(() => timeline.showEarlier())}>Show earlier</button>`}
      ${timeline.entries.map(
        (entry) => html`<${Entry}
          key=${entry.seq}
          entry=${entry}
          run=${id}
          chosen=${entry.seq === view.at}
          tabStop=${entry.seq === stop}
          later=${view.past !== null && entry.seq > view.past}
        />`,
      )}
    </div>
  </section>`;
}

const Entry = memo(({ entry, run, chosen, tabStop, later }) => {
  const { seq, action, actor, result, text = "", step, error, where } = entry;
  const words = isStep(entry) ? text || step : [actor, VERBS[action] ?? action, result, text].filter(Boolean).join(" ");
  return html`<a
    class=${classes("entry", isStep(entry) ? result : "event", later && "later")}
    href=${hasState(entry) ? link({ run, at: seq }) : undefined}
    tabindex=${tabStop ? 0 : -1}
    aria-current=${chosen}
    title=${[isStep(entry) && `${step}: ${result}`, words, error].filter(Boolean).join("\n")}
  >
    <time class="faint" datetime=${entry.timestamp}>${clock(entry.timestamp)}</time>
    <${Icon} name=${isStep(entry) ? result : "dot"} />
    <span class="words">${plain(words)}</span>
    ${where && html`<${Where} where=${where} />`}
  </a>`;
});
