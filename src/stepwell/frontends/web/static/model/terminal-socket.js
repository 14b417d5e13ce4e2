// The connection to one command's terminal. If it drops, it is made again from the offset that it had reached.

import { token } from "./api.js";

const RETRY_MS = 500;
const LONGEST_MESSAGE = 2 ** 16;
const FINAL = [1000, 1008]; // the command is over; the token or the share is withdrawn

const base64url = (text) =>
  btoa(String.fromCharCode(...new TextEncoder().encode(text)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

export class TerminalSocket {
  #path;
  #listener;
  #socket;
  #timer;
  #offset = 0;
  #answered = 0;

  constructor(run, id, listener) {
    this.#path = `/api/runs/${run}/terminal/${id}`;
    this.#listener = listener;
    this.#connect();
  }

  /** Without a connection they are dropped: sent late, they could answer a question that nobody has seen. */
  type(bytes) {
    for (let at = 0; at < bytes.length; at += LONGEST_MESSAGE) this.#send(bytes.subarray(at, at + LONGEST_MESSAGE));
  }

  resize(rows, columns) {
    this.#send(JSON.stringify({ size: [rows, columns] }));
  }

  close() {
    clearTimeout(this.#timer);
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
  }

  #send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message);
  }

  #connect() {
    const address = `${location.origin.replace("http", "ws")}${this.#path}?offset=${this.#offset}`;
    this.#socket = Object.assign(new WebSocket(address, ["stepwell.terminal", `bearer.${base64url(token.get())}`]), {
      binaryType: "arraybuffer",
      onopen: () => {
        this.#listener.onTrouble("");
        this.#listener.onOpen();
      },
      onmessage: ({ data }) => (typeof data === "string" ? this.#note(JSON.parse(data)) : this.#show(data)),
      onclose: ({ code, reason }) => {
        if (FINAL.includes(code)) return this.#listener.onTrouble(reason);
        this.#listener.onTrouble("Reconnecting. The command goes on, but keys do not reach it.");
        this.#timer = setTimeout(() => this.#connect(), RETRY_MS);
      },
    });
  }

  #note({ refused, offset, size, answered, modes }) {
    if (refused) return this.#listener.onTrouble(refused);
    this.#listener.onSize(...size);
    if (offset !== this.#offset) this.#listener.onGap(modes);
    this.#offset = offset;
    this.#answered = answered;
  }

  #show(buffer) {
    const bytes = new Uint8Array(buffer);
    const old = Math.max(this.#answered - this.#offset, 0);
    const socket = this.#socket;
    this.#offset += bytes.length;
    if (old) this.#listener.onOutput(bytes.subarray(0, old), true, () => {});
    this.#listener.onOutput(bytes.subarray(old), false, () => {
      if (socket === this.#socket) this.#send(JSON.stringify({ drawn: bytes.length }));
    });
  }
}
