// What a run's commands printed, what it said, and what was typed into it, in order.

import { drafts } from "./storage.js";

const KEPT = 200;
const TAIL = 20_000; // characters of each; the rest is fetched on request

/** An item's `kind` is command, printed, remark or typed. Items never change, so an unchanged one is not redrawn. */
export class Transcript {
  items = [];
  #key;

  constructor(run, whole) {
    this.whole = whole;
    this.#key = `typed:${run}`;
    this.typed = drafts.get(this.#key, []);
  }

  take(name, { seq, task, timestamp, output_id: id, text, ...more }) {
    const last = this.items.at(-1);
    if (name === "command") this.#add({ kind: "command", seq, task, timestamp, id, text: "", ...more });
    else if (name === "remark") this.#add({ kind: "remark", seq, text, ...more });
    else if (name === "exit") this.#change(id, (item) => ({ ...more, took: Date.parse(timestamp) - Date.parse(item.timestamp) }));
    else if (name === "overflow") this.#change(id, () => ({ cut: true, spilled: true }));
    else if (name !== "output") return;
    else if (id) this.#change(id, (item) => extended(item, text));
    else if (last?.kind === "printed" && last.text.length < TAIL && !(this.typed.at(-1)?.seq > last.seq))
      this.items[this.items.length - 1] = { ...last, text: last.text + text };
    else this.#add({ kind: "printed", seq, text });
  }

  /** The state view knows the latest commands, the end of a flood, and one that began before the stream did. */
  learn(outputs) {
    for (const [id, { command, where, timestamp, task, output, truncated, ...known }] of Object.entries(outputs)) {
      const facts = { step: known.step, exit_code: known.exit_code, took: known.execution_time };
      const seen = this.#change(id, (item) => (item.spilled || !item.text ? { ...facts, tail: output } : facts));
      if (seen || this.whole || known.execution_time !== null) continue;
      const item = { kind: "command", seq: 0, id, command, where, timestamp, task, text: output, cut: truncated };
      this.items.unshift({ ...item, ...facts, spilled: true });
    }
  }

  /** Gives the step's commands its address, and returns where the last of them ran. */
  endStep({ task, step }) {
    const own = this.items.filter((item) => item.kind === "command" && item.task === task && !item.over);
    own.forEach((item) => this.#change(item.id, () => ({ over: true, step: item.step || step })));
    return own.at(-1)?.where;
  }

  /** The journal keeps no expression's value, so the tab does. */
  addTyped(item) {
    this.typed = [...this.typed, { kind: "typed", ...item, value: item.value?.slice(0, TAIL) }].slice(-KEPT);
    drafts.set(this.#key, this.typed);
  }

  all() {
    return [...this.items, ...this.typed].sort((one, other) => one.seq - other.seq);
  }

  #add(item) {
    this.items.push(item);
    if (this.items.length <= KEPT) return;
    this.items.shift();
    this.whole = false;
  }

  #change(id, changes) {
    const index = this.items.findLastIndex((item) => item.id === id);
    if (index < 0) return false;
    const item = this.items[index];
    const changed = changes(item);
    if (Object.keys(changed).some((name) => changed[name] !== item[name])) this.items[index] = { ...item, ...changed };
    return true;
  }
}

function extended(item, text) {
  const all = item.text + text;
  return { text: all.slice(-TAIL), cut: item.cut || all.length > TAIL };
}
