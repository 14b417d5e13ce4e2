// A program's rows, as the server cut them. `marksOf` says what the run has to add to each.

import { classes, html, memo } from "../view.js";
import { arrowsAmong } from "./hooks.js";
import { Icon, IconButton } from "./icons.js";
import { exact, plain } from "./text.js";

const KINDS = { procedure_call: "call", for_each: "loop", remember: "memory", manual: "by hand", file: "write" };
const SIGNS = { pointer: "The run is here", caller: "Called from here" };
export const OUTCOMES = { edited: "edited", manual: "result typed" };
const RESULT_CLASSES = {
  success: "completed-line",
  failed: "failed-line",
  killed: "skipped-line",
  skipped: "skipped-line",
  edited: "amended-line",
  manual: "amended-line",
};

export function Listing({ rows, marksOf = () => ({}), actions }) {
  const marks = rows.map(marksOf);
  const pointed = marks.findIndex((each, index) => each.current && rows[index].place);
  const tabStop = pointed < 0 ? rows.findIndex((row) => row.place) : pointed;
  return html`<div class="annotated-code" onKeyDown=${arrowsAmong("button.gutter")}>
    ${rows.map(
      (row, index) => html`<${Row} row=${row} actions=${actions} tabStop=${index === tabStop} ...${marks[index]} />`,
    )}
  </div>`;
}

const Row = memo(({ row, actions, tabStop, current, pointer, calling, result, ranOn, outcome, ...stop }) => {
  const { breakpoint, condition } = stop;
  const look = classes(
    "row",
    row.kind,
    row.first && "first",
    row.last && "last",
    row.quoted && "quoted",
    row.level && `level-${row.level}`,
    row.type && `step kind-${row.type} risk-${row.risk ?? "none"}`,
    current && "current-line",
    calling && "calling-line",
    breakpoint && "breakpoint-line",
    RESULT_CLASSES[result],
  );
  const sign = pointer ? "pointer" : calling ? "caller" : row.place && result;
  const more = () => actions.more(row);
  const settable = actions && row.place;
  return html`<div class=${look} data-line=${row.line} style=${{ "--depth": row.depth ?? 0 }}>
    ${
      settable
        ? html`<${Gutter} ...${{ row, actions, tabStop, breakpoint, condition }} />`
        : html`<span class="gutter">${row.line || ""}</span>`
    }
    <span class="sign">${sign && html`<${Sign} name=${sign} />`}</span>
    <div class="content">
      ${row.marker && html`<span class="marker">${row.marker}</span>`}
      <${Content} row=${row} />
    </div>
    <div class="tags">${row.label && html`<${Tags} ...${{ row, ranOn, outcome }} />`}</div>
    ${settable && html`<${IconButton} name="more" label="Condition, or jump here" tabindex="-1" onClick=${more} />`}
  </div>`;
});

/** Rows with no gutter and no marks. */
export const Prose = ({ rows }) =>
  html`<div class="annotated-code prose">${rows.map((row) => html`<${Row} row=${row} />`)}</div>`;

function Sign({ name }) {
  const label = SIGNS[name] ?? name;
  const look = classes(name === "pointer" && "execution-pointer");
  return html`<span class=${look} role="img" aria-label=${label} title=${label}>
    <${Icon} name=${name in SIGNS ? "continue" : name} />
  </span>`;
}

function Gutter({ row, actions, tabStop, breakpoint, condition }) {
  const more = (event) => {
    event.preventDefault();
    actions.more(row);
  };
  return html`<button
    class=${classes("gutter", condition && "conditional")}
    tabindex=${tabStop ? 0 : -1}
    aria-pressed=${Boolean(breakpoint)}
    aria-label=${`Breakpoint at ${row.line ? `line ${row.line}` : row.place}`}
    title=${condition ? `Stops if ${condition}` : "Click for a breakpoint; right-click for more"}
    onClick=${() => actions.toggle(row)}
    onContextMenu=${more}
    onKeyDown=${(event) => event.key === "Enter" && event.shiftKey && more(event)}
  >
    ${row.line || ""}
  </button>`;
}

function Content({ row }) {
  if (row.kind === "rule") return html`<hr />`;
  if (row.kind === "table") {
    const [head, ...body] = row.cells;
    return html`<table>
      <tr>${head.map((cell) => html`<th>${spans(cell)}</th>`)}</tr>
      ${body.map((cells) => html`<tr>${cells.map((cell) => html`<td>${spans(cell)}</td>`)}</tr>`)}
    </table>`;
  }
  const role = row.level && { role: "heading", "aria-level": row.level };
  return html`<div class="words" ...${role}>${spans(row.spans, row.kind === "code")}</div>`;
}

function spans(pieces, code) {
  return pieces.map(([text, styles, address]) => {
    const shown = code || styles.includes("code") ? exact(text) : plain(text);
    const look = styles.replace(/\S+/g, "as-$&");
    if (address) return html`<a class=${look} href=${address} target="_blank" rel="noreferrer">${shown}</a>`;
    return look ? html`<span class=${look}>${shown}</span>` : shown;
  });
}

function Tags({ row, ranOn, outcome }) {
  const { doubts, where } = row.label;
  return html`
    ${(ranOn || where) && html`<${Where} where=${ranOn || where} />`}
    ${outcome in OUTCOMES && html`<span class="tag asks">${OUTCOMES[outcome]}</span>`}
    ${doubts.length > 0 && html`<span class="tag asks" title=${doubts.join("\n")}>asks</span>`}
    <span class="tag">${row.risk ?? KINDS[row.type] ?? row.type}</span>
  `;
}

export const Where = ({ where }) =>
  html`<span class="tag where" title=${where}>${where !== "elsewhere" && "on "}${exact(where)}</span>`;
