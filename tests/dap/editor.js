// An editor, made of the protocol's own test client, on a real `stepwell dap` in a folder of its own.
const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const [PROGRAM, ...WORDS] = JSON.parse(process.env.STEPWELL_COMMAND ?? '["stepwell"]');
const PATIENCE = 60_000;

class Editor extends DebugClient {
  constructor(files) {
    super("", "", "stepwell");
    this.defaultTimeout = PATIENCE;
    this.folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "stepwell-dap-")));
    this.options = { cwd: this.folder, env: { ...process.env, STEPWELL_HOME: this.path(".home") } };
    this.messages = [];
    this.stderr = "";
    for (const [name, lines] of Object.entries(files)) this.write(name, lines);
    this.process = spawn(PROGRAM, [...WORDS, "dap"], this.options);
    this.gone = once(this.process, "close");
    this.process.stderr.on("data", (data) => (this.stderr += data));
    this.connect(this.process.stdout, this.process.stdin);
  }

  dispatch(body) {
    this.messages.push(JSON.parse(body));
    super.dispatch(body);
  }

  path(name) {
    return path.join(this.folder, name);
  }

  write(name, lines) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), Array.isArray(lines) ? lines.join("\n") + "\n" : lines);
  }

  has(name) {
    return fs.existsSync(this.path(name));
  }

  stepwell(...words) {
    return execFileSync(PROGRAM, [...WORDS, ...words], { ...this.options, encoding: "utf8", stdio: "pipe" });
  }

  events(name) {
    return this.messages.filter((each) => each.event === name).map((each) => each.body);
  }

  output(category) {
    const shown = this.events("output").filter((each) => each.category === category);
    return shown.map((each) => each.output).join("");
  }

  get printed() {
    return this.output("stdout").split(/\s+/).filter(Boolean);
  }

  async untilPrinted(word) {
    while (!this.printed.includes(word)) await this.waitForEvent("output");
  }

  async ask(command, given) {
    return (await this.send(command, given)).body;
  }

  async breakAt(name, ...wanted) {
    const breakpoints = wanted.map((each) => (typeof each === "number" ? { line: each } : each));
    return (await this.ask("setBreakpoints", { source: { path: this.path(name) }, breakpoints })).breakpoints;
  }

  // Launches, and gives the first stop.
  async open(name, configuration = {}, ...lines) {
    await this.launch({ program: this.path(name), confirm: "destroy", ...configuration });
    if (lines.length) await this.breakAt(name, ...lines);
    return this.go("configurationDone");
  }

  // Sends a request, and gives where the run gets to: `REASON FILE:LINE`, or `exit STATUS`.
  async go(command, given = {}) {
    const before = this.messages.length;
    const arrival = (each) => each.event === "stopped" || each.event === "terminated";
    const response = await this.send(command, { threadId: this.stop?.threadId, ...given });
    while (!this.messages.slice(before).some(arrival)) await once(this.process.stdout, "data");
    const event = this.messages.slice(before).find(arrival);
    assert.ok(event.seq > response.seq, "the response comes before the event");
    if (event.event === "terminated") return `exit ${this.events("exited").at(-1).exitCode}`;
    this.stop = event.body;
    this.frames = (await this.ask("stackTrace", { threadId: this.stop.threadId })).stackFrames;
    return `${this.stop.reason} ${this.frames[0].source?.name}:${this.frames[0].line}`;
  }

  answer(expression) {
    return this.go("evaluate", { expression, context: "repl" });
  }

  async value(expression, context = "repl", frame = 0) {
    return (await this.ask("evaluate", { expression, context, frameId: this.frames[frame].id })).result;
  }

  async scope(name, frame = 0) {
    const { scopes } = await this.ask("scopes", { frameId: this.frames[frame].id });
    return scopes.find((each) => each.name === name);
  }

  async members({ variablesReference }, more = {}) {
    const { variables } = await this.ask("variables", { variablesReference, ...more });
    return Object.fromEntries(variables.map((each) => [each.name, each]));
  }

  set({ variablesReference }, name, value) {
    return this.ask("setVariable", { variablesReference, name, value });
  }
}

function debugging(title, files, body) {
  test(title, { timeout: PATIENCE }, async (context) => {
    const editor = new Editor(files);
    context.after(async () => {
      editor.process.kill();
      await editor.gone;
      fs.rmSync(editor.folder, { recursive: true });
    });
    await body(editor);
    editor.process.stdin.end();
    assert.deepEqual([await editor.gone, editor.stderr, editor.rawData.length], [[0, null], "", 0]);
    assert.ok(editor.messages.every((each, index) => each.seq === index + 1));
  });
}

// A runbook with one section. Its first step is on line 5.
const book = (...steps) => [
  "# Book",
  "",
  "## Work",
  "",
  ...steps.map((each) => (/^ /.test(each) ? each : `1. ${each}`)),
];

const SECTIONS = [
  ...book("Run `echo a`.", 'Follow [Helper](#helper) with **who** = `"db1"` and save as **got**.', "Run `echo $got`."),
  ...["", "## Helper", "", "1. Run `echo $who`.", '2. Return `who + "!"`.'], // lines 11 and 12
];
const LOOP = book("For each **n** in `[1, 2, 3]`:", "   1. Run `echo $n`.", "Run `echo end`.");
const WAIT = "echo began; until test -e go; do sleep 0.02; done";

module.exports = { assert, book, debugging, LOOP, SECTIONS, WAIT };
