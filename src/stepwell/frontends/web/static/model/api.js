// Requests to the server, and the token that they carry.

import { settings } from "./storage.js";

const watchers = new Set();

export const token = {
  refused: false,
  get: () => settings.get("token", ""),
  set(value, refused = false) {
    token.refused = refused;
    settings.set("token", value || null);
    watchers.forEach((watcher) => watcher(value));
  },
  watch(watcher) {
    watchers.add(watcher);
    return () => watchers.delete(watcher);
  },
};

/** `status` is 0 when no reply came. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A number that JavaScript would alter, such as a 64-bit id or 1.0, keeps its spelling. */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, found) =>
    typeof value === "number" && found && found.source !== String(value) ? JSON.rawJSON(found.source) : value,
  );

async function request(path, query, options) {
  const sent = token.get();
  const headers = { Authorization: `Bearer ${sent}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, { ...options, headers }).catch(() => {
    const doubt = options.body ? " It may have had the request all the same." : "";
    throw new Refusal(0, `The server does not answer.${doubt}`);
  });
  if (response.ok) return response;
  if (response.status === 401 && sent === token.get()) token.set("", sent !== "");
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, detail ?? `The server answered ${response.status}.`);
}

const read = async (response) => parseExactly(await (await response).text());

export const api = {
  get: (path, query = {}) => read(request(path, query, {})),
  post: (path, body) => read(request(path, {}, { method: "POST", body: JSON.stringify(body) })),

  /** Server-sent events as [name, data]. EventSource cannot send the token. */
  async *events(path, query, signal) {
    const reader = (await request(path, query, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk; !(chunk = await reader.read()).done;) {
      const blocks = (rest + chunk.value).split("\n\n");
      rest = blocks.pop();
      for (const block of blocks) {
        const found = block.match(/^event: (.*)\ndata: (.*)$/m);
        if (found) yield [found[1], (found[1] === "state" ? parseExactly : JSON.parse)(found[2])];
      }
    }
  },
};
