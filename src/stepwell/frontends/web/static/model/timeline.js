// A run's history: its latest entries, and how every step has ended. Of a fence's lines, only a failed one is an entry.

import { api } from "./api.js";

const KEPT = 300;
const REACH = 1000; // events, of which fewer than half are entries

/** For each step, the moments at which its result became another. A loop's rounds add nothing. */
class Results {
  #changes = new Map();

  add({ seq, result, outcome, where, file, line, step, inner }) {
    const key = `${file}:${inner || step.endsWith(`:${line}`) ? line : step}`;
    if (!this.#changes.has(key)) this.#changes.set(key, []);
    const changes = this.#changes.get(key);
    const last = changes.at(-1);
    if (last?.result !== result || last.where !== where || last.outcome !== outcome)
      changes.push({ seq, result, outcome, where });
  }

  find(file, place, until) {
    return this.#changes.get(`${file}:${place}`)?.findLast((change) => change.seq <= until);
  }
}

const isListed = (entry) => !entry.inner || entry.result === "failed";

export const isStep = (entry) => entry.action.endsWith("_executed");

export class Timeline {
  entries = [];
  revision = 0;
  #kept = KEPT;
  #streamed = new Results();
  #older = new Results();
  #run;

  /** `start` is the seq after which `entries` is whole. */
  constructor(run, start) {
    this.#run = run;
    this.start = start;
  }

  add(entry) {
    if (isStep(entry)) this.#streamed.add(entry);
    if (isListed(entry)) this.entries.push(entry);
    if (this.entries.length > this.#kept) this.start = this.entries.shift().seq;
    this.revision++;
  }

  /** How the step with this address, or on this line, had last ended by then. */
  result(file, place, until = Infinity) {
    return this.#streamed.find(file, place, until) ?? this.#older.find(file, place, until);
  }

  async learnResults(until, signal) {
    for await (const entry of this.#between(0, until, signal)) if (isStep(entry)) this.#older.add(entry);
    this.revision++;
  }

  async showEarlier() {
    const end = this.start;
    const start = Math.max(end - REACH, 0);
    const found = [];
    for await (const entry of this.#between(start, end)) if (isListed(entry)) found.push(entry);
    if (this.start !== end) return;
    this.entries.unshift(...found);
    this.#kept = this.entries.length + KEPT;
    this.start = start;
    this.revision++;
  }

  async *#between(after, until, signal) {
    while (after !== null && after < until && !signal?.aborted) {
      const page = await api.get(`runs/${this.#run}/history`, { after, limit: 500 });
      yield* page.history.filter((entry) => entry.seq <= until);
      after = page.next;
    }
  }
}
