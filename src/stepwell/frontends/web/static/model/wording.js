// Values, places, sizes and times as words.

export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1) || path;

/** As much of a path's end as tells it from the others. */
export function shortName(path, others) {
  const parts = path.split("/");
  const endings = parts.map((_, index) => parts.slice(-index - 1).join("/"));
  const own = (ending) => !others.some((other) => other !== path && `/${other}`.endsWith(`/${ending}`));
  return endings.find(own) ?? path;
}

export const addressOf = (step) => `${step.procedure_id}:${step.step_id}`;

export const taskName = (task) => task.name || `task ${task.id}`;

export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** A sentence as it reads, and not as it is written in Markdown. */
export const withoutMarks = (sentence) =>
  sentence.replace(/`([^`]+)`|\*\*([^*]+)\*\*|\[([^\]]+)\]\([^)]*\)/g, "$1$2$3");

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function size(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${milliseconds} ms`;
  return seconds < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

export const clock = (timestamp) => CLOCK.format(new Date(timestamp));

export const dayAndClock = (timestamp) => `${DAY.format(new Date(timestamp))}, ${clock(timestamp)}`;

/** What the run is doing, and the colour for that. */
export function statusOf({ status, reason, ended, question, error_state: error }) {
  if (status === "running") return ["Running", "running"];
  if (status === "completed") return ["Completed", "completed"];
  if (ended?.status === "failed") return ["Aborted", "failed"];
  if (error) return ["Step failed", "failed"];
  if (question?.kind === "approval") return ["Waiting for approval", "waiting"];
  if (question) return ["Waiting for you", "waiting"];
  if (ended) return ["Stopped", "interrupted"];
  return [reason === "breakpoint" ? "Paused at a breakpoint" : "Paused", "paused"];
}
