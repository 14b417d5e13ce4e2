// The code panel: the file that the chosen frame is in, with the run's marks on it.

import { api } from "../model/api.js";
import { addressOf, shortName } from "../model/wording.js";
import { useListener, useLoaded } from "../parts/hooks.js";
import { Listing } from "../parts/listing.js";
import { plain } from "../parts/text.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../view.js";
import { AtLine } from "./dialogs.js";

const covers = (row, first, last = first) => first > 0 && row.line <= last && first <= row.end_line;

const breakpointsOn = (row, path, breakpoints) =>
  breakpoints.filter((each) => {
    if (!row.place || each.path !== path) return false;
    const address = each.step ? `${each.procedure}:${each.step}` : each.procedure;
    return row.place === address || covers(row, each.line);
  });

export function CodePanel({ session, view, main, open }) {
  const { step, frame, stack } = view;
  const place = frame === stack.at(-1) ? step : frame;
  const target = `${place.file}:${place.line}:${addressOf(step)}`;
  const [chosen, choose] = useState({});
  const file = (chosen.target === target ? chosen.file : place.file) || main.file;
  const files = [...new Set([main.file, ...stack.map((each) => each.file || main.file), file])];
  const { rows, path } = useSource(session, main, file, step);
  const actions = useActions({ session, open, file, path, own: file === main.file });

  const scroller = useRef();
  useLayoutEffect(() => {
    const line = place === step ? ".current-line" : `.calling-line[data-line="${place.line}"]`;
    const observer = new ResizeObserver(() => reveal(scroller.current, line)); // at once, and when a prompt takes room
    observer.observe(scroller.current);
    return () => observer.disconnect();
  }, [target, rows]);
  useListener("keydown", ({ key }) => {
    if (key !== "F9") return;
    const gutter = (selector) => scroller.current.querySelector(selector);
    (gutter("button.gutter:focus-visible") ?? gutter(".current-line button.gutter"))?.click();
  });

  const { state, timeline, mayDrive } = session;
  const marksOf = () => marker(session, view, rows, file, path);
  const listing = useMemo(
    () => html`<${Listing} rows=${rows} marksOf=${marksOf()} actions=${mayDrive && actions} />`,
    [rows, state, view.state, view.task, view.past, timeline.revision, mayDrive],
  );
  return html`<section class="code-panel" aria-label="Program">
    <div class="files-open">
      ${files.map(
        (each) => html`<button
          title=${each}
          aria-pressed=${each === file}
          onClick=${() => choose({ target, file: each })}
        >
          ${plain(shortName(each, files) || "pasted")}
        </button>`,
      )}
    </div>
    <div class="scroller" ref=${scroller}>${listing}</div>
  </section>`;
}

/** Of a file that the server does not serve, such as a bundled script, there is only the step's own text. */
function useSource(session, main, file, step) {
  const own = file === main.file;
  const { value, error } = useLoaded(() => !own && api.get(`runs/${session.id}/source`, { file }), [file]);
  const text = error && step.file === file ? step.text : null;
  return useMemo(() => {
    if (own || text === null) return (own ? main : value) ?? { rows: [] };
    const rows = text.split("\n").map((words, index, all) => {
      const line = step.line + index;
      return {
        kind: "code",
        line,
        end_line: line,
        spans: [[words, ""]],
        first: !index,
        last: index === all.length - 1,
      };
    });
    return { rows };
  }, [own, value, text, text && step.line]);
}

/** The object stays the same, so that rows need not be drawn again. */
function useActions(context) {
  const latest = useRef();
  latest.current = context;
  return useMemo(() => {
    const about = (row) => {
      const { session, file, path, own } = latest.current;
      const found = () => breakpointsOn(row, path, session.state.breakpoint_details);
      return { session, found, own, place: own ? row.place : `${file}:${row.line}` };
    };
    return {
      more: (row) => latest.current.open(AtLine, { row, ...about(row) }),
      toggle(row) {
        const { session, found, place } = about(row);
        const existing = found();
        if (!existing.length) session.send("breakpoint", { step_id: place, action: "set" });
        for (const each of existing) session.send("breakpoint", { step_id: each.id, action: "remove" });
      },
    };
  }, []);
}

function marker({ state, timeline }, { step, stack, past }, rows, file, path) {
  const error = !past && state.error_state;
  const here = step.file === file && (past || state.status !== "completed") ? rowsOf(step, rows) : [];
  const pointed = here.find((row) => error && covers(row, error.line)) ?? here[0];
  const callers = stack.slice(0, -1).filter((frame) => frame.file === file);
  return (row) => {
    const ending = (place) => timeline.result(file, place, past ?? Infinity);
    const ends = row.steps?.map(ending).filter(Boolean) ?? [];
    // On "If X, run Y" the mark is Y's, and a dash if Y did not run.
    const innermost = row.steps && ending(row.steps.at(-1));
    const untaken = !innermost && ends[0]?.outcome === "checked";
    const outcome = innermost?.outcome;
    const whole = untaken ? "skipped" : (outcome ?? (innermost ?? ends[0])?.result);
    const passed =
      here.length &&
      step.inner &&
      row.type === "command" &&
      row.line < step.line &&
      row.steps.includes(addressOf(step));
    const ended = passed ? "success" : outcome || whole === "success" ? whole : (ending(row.line)?.result ?? whole);
    const calling = row.kind !== "heading" && callers.some((frame) => covers(row, frame.line));
    const [breakpoint] = breakpointsOn(row, path, state.breakpoint_details);
    const current = here.includes(row);
    return {
      current,
      pointer: row === pointed,
      calling,
      result: current && error ? "failed" : current || calling ? undefined : ended,
      outcome: current ? undefined : outcome,
      ranOn: ends.find((end) => end.where)?.where,
      breakpoint: Boolean(breakpoint),
      condition: breakpoint?.condition,
    };
  };
}

/** At `main:start` there is no step yet, and the pointer stands at the top. */
function rowsOf(step, rows) {
  const named = step.inner ? [] : rows.filter((row) => row.steps?.includes(addressOf(step)));
  if (named.length) return named;
  if (step.line) return rows.filter((row) => covers(row, step.line, step.end_line));
  return [rows.find((row) => row.place === step.procedure_id) ?? rows[0]];
}

/** The whole of the step is brought into view, and the panel moves only if it has to. */
function reveal(box, selector) {
  const rows = box.querySelectorAll(selector);
  if (!rows.length) return;
  const view = box.getBoundingClientRect();
  const { top } = rows[0].getBoundingClientRect();
  const { bottom } = rows[rows.length - 1].getBoundingClientRect();
  if (top >= view.top && bottom + 30 <= view.bottom) return;
  box.scrollBy(0, top - view.top - Math.max((view.height - (bottom - top)) / 3, 8));
}
