// One run as the page knows it. The server holds the truth: this follows its stream, and passes requests on.

import { api } from "./api.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";
import { addressOf, asText } from "./wording.js";

const REPLAYED = 5000; // events that are read when a run is opened
const RETRY_MS = 1000;
const POLL_MS = 3000;
const QUICK_STEP_MS = 40;

export class Session {
  state = null;
  run = null;
  offline = false;
  failure = null; // why the run cannot be shown
  complaint = null; // the latest refused request
  moving = false;
  evaluating = false;
  #after = 0;
  #heard = 0; // how many states have been taken
  #life = new AbortController();
  #turn = new AbortController();
  #streaming = false;
  #drained = null; // the seq at which the stream last said that the run had ended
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
    return ["completed", "failed"].includes(this.state.ended?.status);
  }

  /** Whether variables can be set, commands typed and jumps made. */
  get still() {
    return this.mayDrive && !this.over && !this.evaluating && this.state.status !== "running";
  }

  /**
   * The server refuses if the run is no longer at the step that was `shown`.
   * A key that is pressed too early is dropped: queued, it would run a step that nobody has seen.
   */
  async move(command, shown, task = null) {
    if (this.moving) return;
    this.#set({ moving: true });
    await this.send("step", { command, task, expect: addressOf(shown), wait: false });
    this.#set({ moving: false });
  }

  order(command) {
    return this.send("step", { command, wait: false });
  }

  answer(question, action, text = "") {
    return this.send("answer", { question, action, text, wait: false });
  }

  async evaluate(expression, frame) {
    const seq = this.state.seq + 0.5; // before whatever it prints
    const before = this.state.heap.tool_outputs;
    this.#set({ evaluating: true });
    const reply = await this.send("evaluate", { expression, frame });
    // The stream tells of a shell command, if it got as far as running.
    const ran = reply && Object.keys(reply.state.heap.tool_outputs).some((id) => !(id in before));
    if (reply && !(ran && expression.startsWith("!"))) {
      const value = reply.error || (reply.value === null && reply.output) ? undefined : asText(reply.value);
      this.transcript.addTyped({ seq, command: expression, value, error: reply.error });
    }
    this.#set({ evaluating: false });
    return reply;
  }

  /** Gives the reply, or null after showing why there is none. */
  send(route, body) {
    this.#set({ complaint: null });
    return this.attempt(async () => {
      const reply = await this.#ask(api.post(`execute/${route}`, { execution_id: this.id, ...body }));
      if (!this.#streaming) this.#turn.abort();
      if (!reply.state) await this.#refresh();
      // Most steps are over long before the stream next looks.
      else if (reply.state.status === "running") setTimeout(() => this.#refresh().catch(() => {}), QUICK_STEP_MS);
      return reply;
    });
  }

  async attempt(work) {
    try {
      return await work();
    } catch (error) {
      this.complaint = error.message;
      return null;
    } finally {
      this.#onChange();
    }
  }

  dismiss() {
    this.#set({ complaint: null });
  }

  /** A browser has six connections for all its tabs, so a hidden one polls and does not hold a stream open. */
  async #follow() {
    while (!this.#life.signal.aborted) {
      const { signal } = (this.#turn = new AbortController());
      try {
        await this.#refresh();
        if (this.#drained !== this.state.seq && !document.hidden) await this.#stream(signal);
      } catch (error) {
        if ([401, 403, 404, 422].includes(error.status)) return this.#set({ failure: error });
        if (!signal.aborted) this.#set({ offline: true, failure: this.state ? null : error });
      }
      await rest(this.offline || !this.over ? RETRY_MS : POLL_MS, signal);
    }
  }

  async #stream(signal) {
    this.#streaming = true;
    try {
      for await (const [name, data] of api.events(`runs/${this.id}/events`, { after: this.#after }, signal)) {
        this.#after = data.seq ?? this.#after;
        if (name === "state") this.#take(data);
        else if (name === "end") this.#drained = this.state.seq;
        else this.#note(name, data);
        this.#onChange();
      }
    } finally {
      this.#streaming = false;
    }
  }

  #note(name, event) {
    if (name === "command") this.#ranOn.set(event.task, event.where);
    if (name === "history") {
      const ran = event.action === "command_executed" && event.result !== "skipped";
      return this.timeline.add({ ...event, where: ran ? this.#ranOn.get(event.task) : undefined });
    }
    this.transcript.take(name, event);
    if (name !== "output") this.transcript.learn(this.state.heap.tool_outputs);
  }

  #refresh() {
    return this.#ask(api.get(`runs/${this.id}/state`));
  }

  /** A reply and the stream can overtake each other. In doubt the stream wins, since it tells of every change. */
  async #ask(request) {
    const heard = this.#heard;
    const reply = await request;
    if (reply.state?.run === this.id && (heard === this.#heard || reply.state.seq > this.state.seq)) this.#take(reply);
    return reply;
  }

  #take({ state, run }) {
    if (!this.state) this.#begin(Math.max(state.seq - REPLAYED, 0));
    else if (state.seq < this.state.seq && !this.offline) return; // a crash can lose the journal's last events
    this.#heard++;
    this.transcript.learn(state.heap.tool_outputs);
    this.#set({ state, run, offline: false, failure: null });
  }

  #begin(start) {
    this.#after = start;
    this.timeline = new Timeline(this.id, start);
    this.transcript = new Transcript(this.id, start === 0);
    this.attempt(() => this.timeline.learnResults(start, this.#life.signal));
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
