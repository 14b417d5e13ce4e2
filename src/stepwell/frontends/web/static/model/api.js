// Requests to the server, and the token that they carry.

import { drafts, onSetting, settings, unsaved } from "./storage.js";

const watchers = new Set();

export const token = {
  refused: false,
  get: () => settings.get("token", ""),
  set(value, refused = false) {
    token.refused = refused;
    settings.set("token", value || null);
    changed();
  },
  /** A link from before a restart must not cost a sign-in that is still good. */
  async offer(value) {
    const asked = token.get() && fetch("/api/server", { headers: { Authorization: `Bearer ${value}` } });
    if (!asked || (await asked.catch(() => ({}))).ok) token.set(value);
  },
  watch(watcher) {
    watchers.add(watcher);
    return () => watchers.delete(watcher);
  },
};

let holder = token.get();

/** Nothing that one person typed may be there for the next, in this tab or in another. */
function changed() {
  if (holder !== (holder = token.get())) for (const shelf of [drafts, unsaved]) shelf.clear();
  watchers.forEach((watcher) => watcher(holder));
}

onSetting("token", changed);

/** `status` is 0 when no reply came. `secrets` names those that a run lacks. */
export class Refusal extends Error {
  constructor(status, message, secrets) {
    super(message);
    Object.assign(this, { status, secrets });
  }
}

/** A number that JavaScript would alter, such as a 64-bit id or 1.0, keeps its spelling. */
export const parseExactly = (text) =>
  JSON.parse(text, (_, value, found) =>
    typeof value === "number" && found && found.source !== String(value) ? JSON.rawJSON(found.source) : value,
  );

/** One that starts with the name of a file or a variable keeps its spelling. */
const sentence = (text) => text.replace(/^(?=(the|this|that|there|its?|a|no|give) )./, (first) => first.toUpperCase());

async function request(path, query, options) {
  const sent = token.get();
  const headers = { Authorization: `Bearer ${sent}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, { ...options, headers }).catch(() => {
    const doubt = options.body ? " It may have had the request all the same." : "";
    throw new Refusal(0, `The server does not answer.${doubt}`);
  });
  if (response.ok) return response;
  if (response.status === 401 && sent === token.get()) token.set("", sent !== "");
  const { message = `the server answered ${response.status}`, secrets } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, sentence(message), secrets);
}

const read = async (response) => parseExactly(await (await response).text());

export const api = {
  get: (path, query = {}) => read(request(path, query, {})),
  post: (path, body) => read(request(path, {}, { method: "POST", body: JSON.stringify(body) })),
  delete: (path) => read(request(path, {}, { method: "DELETE" })),

  /** A link cannot send the token. */
  async download(path, query) {
    const response = await request(path, query, {});
    const [, download] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },

  /** Server-sent events as [name, data]. EventSource cannot send the token. */
  async *events(path, query, signal) {
    const reader = (await request(path, query, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    try {
      for (let chunk; !(chunk = await reader.read()).done; ) {
        const blocks = (rest + chunk.value).split("\n\n");
        rest = blocks.pop();
        for (const block of blocks) {
          const found = block.match(/^event: (.*)\ndata: (.*)$/m);
          if (found) yield [found[1], (found[1] === "state" ? parseExactly : JSON.parse)(found[2])];
        }
      }
    } finally {
      reader.cancel().catch(() => {});
    }
  },
};
