// What has happened, oldest first. An entry links to the state at that point.

import { isStep } from "../model/timeline.js";
import { clock, withoutMarks } from "../model/wording.js";
import { arrowsAmong, link, useTail } from "../parts/hooks.js";
import { Icon } from "../parts/icons.js";
import { OUTCOMES, Where } from "../parts/listing.js";
import { plain } from "../parts/text.js";
import { classes, html, memo } from "../view.js";

const VERBS = {
  program_start: "started the run",
  variable_set: "set",
  task_killed: "killed a task",
  jumped: "jumped to",
  noted: "noted:",
  detour: "",
  approval_requested: "asked for approval of",
  secret_revealed: "revealed the secret",
};
const REPLIES = {
  answer: "answered",
  choose: "chose",
  manual: "typed the result",
  edit: "edited it to",
};

const ENDINGS = { completed: "The run completed", failed: "The run was aborted" };

function told({ action, actor, result, text }) {
  if (action === "program_end") return [ENDINGS[result] ?? "The run stopped", text].filter(Boolean).join(": ");
  if (action === "approval_decided") return `${actor} ${result} it${text && `: ${text}`}`;
  if (action === "steered") return `${actor} pressed ${text.replace("_", " ")}`;
  const verb = action === "answered" ? (REPLIES[result] ?? `chose ${result}${text && ":"}`) : (VERBS[action] ?? action);
  return [actor, verb.replaceAll("_", " "), text].filter(Boolean).join(" ");
}

/** Before the first step there is no state to show. */
const hasState = (entry) => entry.action !== "program_start";

export function TimelineView({ session, view, main }) {
  const { timeline, id } = session;
  const tail = useTail(view.past);
  const showEarlier = () => session.attempt(() => timeline.showEarlier());
  const stop = view.at ?? timeline.entries.at(-1)?.seq;
  return html`<section class="timeline">
    <h3>Timeline</h3>
    <div class="scroller" ...${tail} onKeyDown=${arrowsAmong("a[href]")}>
      ${timeline.start > 0 && html`<button class="quiet more" onClick=${showEarlier}>Show earlier</button>`}
      ${timeline.entries.map(
        (entry) => html`<${Entry}
          key=${entry.seq}
          entry=${entry}
          run=${id}
          script=${main.script}
          chosen=${entry.seq === view.at}
          tabStop=${entry.seq === stop}
          later=${view.past !== null && entry.seq > view.past}
        />`,
      )}
    </div>
  </section>`;
}

const Entry = memo(({ entry, run, script, chosen, tabStop, later }) => {
  const { seq, action, result, text = "", step, error, where, outcome } = entry;
  const mark = isStep(entry) && (result === "success" ? (outcome ?? result) : result);
  const words = mark ? text || step : told(entry);
  const code = action === "command_executed" || (mark && script);
  return html`<a
    class=${classes("entry", mark || "event", later && "later")}
    href=${hasState(entry) ? link({ run, at: seq }) : undefined}
    tabindex=${tabStop ? 0 : -1}
    aria-current=${chosen}
    title=${[mark && `${step}: ${mark}`, words, error].filter(Boolean).join("\n")}
  >
    <time class="faint" datetime=${entry.timestamp}>${clock(entry.timestamp)}</time>
    <${Icon} name=${mark || "dot"} />
    ${
      code
        ? html`<code class="words">${plain(words.trim().replaceAll("\n", " ↵ "))}</code>`
        : html`<span class="words">${plain(mark ? withoutMarks(words) : words)}</span>`
    }
    ${mark in OUTCOMES && html`<span class="tag asks">${OUTCOMES[mark]}</span>`}
    ${where && html`<${Where} where=${where} />`}
  </a>`;
});
