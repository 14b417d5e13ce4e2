// What a run's commands printed, what it said, and what was typed into it, in order.

const KEPT = 200;
const TAIL = 20_000; // characters of each; the rest is fetched on request

/** An item's `kind` is command, printed, remark, prose or typed. Items never change, so none is redrawn in vain. */
export class Transcript {
  items = [];
  typed = [];

  constructor(whole) {
    this.whole = whole;
  }

  take(name, { output_id: id, ...event }) {
    switch (name) {
      case "command":
        this.items = this.items.filter((item) => item.id !== id);
        return this.#add({ kind: "command", id, text: "", ...event });
      case "output":
        return id ? this.#change(id, (item) => extended(item, event.text)) : this.#print(event);
      case "overflow":
        return this.#change(id, () => ({ cut: true, spilled: true }));
      case "exit":
        return this.#change(id, ({ timestamp }) => ({
          exit_code: event.exit_code,
          took: Date.parse(event.timestamp) - Date.parse(timestamp),
        }));
      case "remark":
        return this.#add({ kind: "remark", ...event });
      case "prose":
        return this.#add({ kind: "prose", seq: event.seq, rows: event.rows });
    }
  }

  /** The state view knows the latest commands, the end of a flood, and one that began before the stream did. */
  learn(outputs) {
    for (const [id, { command, where, timestamp, output, ...known }] of Object.entries(outputs)) {
      const facts = { exit_code: known.exit_code, took: known.execution_time };
      const seen = this.#change(id, (item) => (item.spilled ? { ...facts, text: output || item.text } : facts));
      if (seen || this.whole || facts.took !== null) continue;
      this.items.unshift({ kind: "command", seq: 0, id, command, where, timestamp, text: output, spilled: true });
    }
  }

  /** The journal keeps no expression's value, so the tab does, until it is reloaded. */
  addTyped(item) {
    this.typed = [...this.typed, { kind: "typed", ...item, value: item.value?.slice(0, TAIL) }].slice(-KEPT);
  }

  all() {
    return [...this.items, ...this.typed].sort((one, other) => one.seq - other.seq);
  }

  #print({ seq, text }) {
    const last = this.items.at(-1);
    const goesOn =
      last?.kind === "printed" && last.text.length < TAIL && !this.typed.some((item) => item.seq > last.seq);
    if (goesOn) this.items[this.items.length - 1] = { ...last, text: last.text + text };
    else this.#add({ kind: "printed", seq, text });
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
