// One run as the page knows it. Its state comes from the server's stream and from nowhere else: a reply to a request
// says only whether that was accepted.

import { api } from "./api.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";
import { asText } from "./wording.js";

const REPLAYED = 5000; // events that are read when a run is opened
const NO_EVENTS = Number.MAX_SAFE_INTEGER;
const RETRY_MS = 1000;
const POLL_MS = 3000;

export class Session {
  state = null;
  run = null;
  offline = false;
  failure = null; // why the run cannot be shown
  complaint = null; // the latest refused request
  lacking = []; // the secrets without which the run cannot be taken up
  evaluating = false;
  #sending = 0;
  #caughtUp = () => true; // whether a state shows the effect of the latest request
  #after = 0;
  #life = new AbortController();
  #turn = new AbortController();
  #streaming = false;
  #ranOn = new Map(); // by task, where its latest command ran
  #onChange;

  constructor(id, onChange) {
    this.id = id;
    this.#onChange = onChange;
  }

  open() {
    document.addEventListener("visibilitychange", () => this.#turn.abort(), { signal: this.#life.signal });
    this.#follow();
    return () => {
      this.#life.abort();
      this.#turn.abort();
    };
  }

  get mayDrive() {
    return this.run.access !== "watch" && !this.run.successor && !this.offline;
  }

  get over() {
    return ["completed", "failed", "stopped"].includes(this.state.ended?.status) || this.run.status === "handed_over";
  }

  /** Whether variables can be set, commands typed and jumps made. */
  get still() {
    return this.mayDrive && !this.over && !this.evaluating && this.state.status !== "running";
  }

  /** Whether what is shown is about to change, at this tab's own request. */
  get busy() {
    return this.#sending > 0 || !this.#caughtUp(this.state);
  }

  /**
   * Whatever can run a command goes through here. The server refuses if the run has moved since the state that was
   * `shown`. A key that is pressed too early is dropped: queued, it would run a step that nobody has seen.
   */
  async advance(route, shown, body) {
    if (this.busy) return null;
    const moved = ({ seq, status }) => seq > shown.seq || status === "running";
    return this.send(route, { ...body, seq: shown.seq, forms: true, terminal: true }, moved);
  }

  order(command, more) {
    return this.send("step", { command, wait: false, terminal: true, ...more });
  }

  async evaluate(expression, frame, at) {
    const seq = this.state.seq + 0.5; // before whatever it prints
    const before = this.state.heap.tool_outputs;
    this.#set({ evaluating: true });
    // It may ask something, and must not keep the answer from being given.
    const reply = await this.#post("evaluate", { expression, frame, at, terminal: true });
    // The stream tells of a shell command, if it got as far as running.
    const ran = reply && Object.keys(reply.state.heap.tool_outputs).some((id) => !(id in before));
    if (reply && !(ran && expression.startsWith("!"))) {
      const value = reply.error || (reply.value === null && reply.output) ? undefined : asText(reply.value);
      this.transcript.addTyped({ seq, command: reply.expression, value, error: reply.error });
    }
    this.#set({ evaluating: false });
    return reply;
  }

  /** Gives the reply, or null after showing why there is none. */
  async send(route, body, moved) {
    this.#sending++;
    const reply = await this.#post(route, body, moved);
    this.#sending--;
    this.#onChange();
    return reply;
  }

  async attempt(work) {
    this.#set({ complaint: null });
    try {
      const result = await work();
      if (!this.#streaming) this.#turn.abort(); // look now
      return result;
    } catch (error) {
      Object.assign(this, { complaint: error.message, lacking: error.secrets ?? this.lacking });
      return null;
    } finally {
      this.#onChange();
    }
  }

  dismiss() {
    this.#set({ complaint: null });
  }

  async #post(route, body, moved = () => true) {
    const reply = await this.attempt(() => api.post(`execute/${route}`, { execution_id: this.id, ...body }));
    if (reply?.state?.run === this.id) this.#caughtUp = (state) => state.seq >= reply.state.seq && moved(state);
    return reply;
  }

  /** A browser has six connections for all its tabs, so a hidden one takes the state alone and hangs up. */
  async #follow() {
    while (!this.#life.signal.aborted) {
      const { signal } = (this.#turn = new AbortController());
      try {
        if (!this.state || document.hidden) await this.#stream(NO_EVENTS, signal);
        if (!document.hidden) await this.#stream(this.#after, signal);
      } catch (error) {
        this.#caughtUp = () => true;
        if (!signal.aborted) this.#set({ offline: true, failure: error.status || !this.state ? error : null });
      }
      await rest(this.offline || !this.over ? RETRY_MS : POLL_MS, signal);
    }
  }

  async #stream(after, signal) {
    this.#streaming = after !== NO_EVENTS;
    try {
      for await (const [name, data] of api.events(`runs/${this.id}/events`, { after }, signal)) {
        if (name === "state") this.#take(data);
        else if (data.seq) this.#note(name, data);
        this.#onChange();
        if (after === NO_EVENTS) return;
      }
    } finally {
      this.#streaming = false;
    }
  }

  #note(name, event) {
    this.#after = event.seq;
    if (name === "command") this.#ranOn.set(event.task, event.where);
    if (name === "history") {
      const ran = event.action === "command_executed" && event.result !== "skipped";
      return this.timeline.add({ ...event, where: ran ? this.#ranOn.get(event.task) : undefined });
    }
    this.transcript.take(name, event);
    if (name !== "output") this.transcript.learn(this.state.heap.tool_outputs);
  }

  #take({ state, run }) {
    if (!this.state) this.#begin(Math.max(state.seq - REPLAYED, 0));
    if (this.#caughtUp(state)) this.#caughtUp = () => true;
    this.transcript.learn(state.heap.tool_outputs);
    Object.assign(this, { state, run, offline: false, failure: null, lacking: run.live ? [] : this.lacking });
  }

  #begin(start) {
    this.#after = start;
    this.timeline = new Timeline(this.id, start);
    this.transcript = new Transcript(start === 0);
    this.timeline.learnResults(start, this.#life.signal).then(this.#onChange, (error) => {
      this.#set({ complaint: error.message });
    });
  }

  #set(changes) {
    Object.assign(this, changes);
    this.#onChange();
  }
}

function rest(milliseconds, signal) {
  return new Promise((wake) => {
    setTimeout(wake, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", wake);
  });
}
