const { assert, book, debugging, LOOP, WAIT } = require("./editor");

debugging("a launch that cannot work says why, and another may follow", { "a.md": LOOP }, async (editor) => {
  await assert.rejects(editor.ask("threads"), /must be initialize/);
  await editor.initializeRequest();
  for (const [given, reason] of [
    [{}, /program is missing/],
    [{ program: "b.md" }, /b.md: no such file/],
    [{ program: "/dev/stdin" }, /no such file/],
    [{ program: "a.md", inputs: "x" }, /inputs must be an object/],
    [{ program: "a.md", confirm: "sometimes" }, /--confirm/],
    [{ program: "a.md", args: ["--read-onyl"] }, /No such option/],
    [{ program: "a.md", readOnly: true }, /--read-only .* "args"/],
  ]) {
    await assert.rejects(editor.ask("launch", given), reason);
  }
  await assert.rejects(editor.ask("attach", {}), /does not support/);
  await editor.ask("launch", { program: "a.md", inputs: [] });
  await assert.rejects(editor.ask("continue", { threadId: 1 }), /configurationDone/);
  assert.equal(await editor.go("configurationDone"), "exit 0");
});

const CHANGES = book("Run `ls; echo $WHO`.", "Run `touch made`.", "Run `false`.", "Always: run `echo tidy`.");

debugging("cwd, env and args", { "a.md": CHANGES, "sub/here": "" }, async (editor) => {
  const given = { cwd: editor.path("sub"), env: { WHO: "me" }, args: ["--read-only", "--on-error", "skip"] };
  assert.equal(await editor.open("a.md", given), "exit 0");
  assert.deepEqual([editor.printed, editor.has("sub/made")], [["here", "me", "tidy"], false]);
});

debugging("noDebug stops for consent and for nothing else", { "a.md": CHANGES }, async (editor) => {
  const given = { noDebug: true, confirm: null, stopOnEntry: true, inputs: { WHO: "me" } };
  assert.equal(await editor.open("a.md", given, 5, 7), "question a.md:6");
  assert.equal(await editor.answer("yes"), "exit 1");
  assert.equal(editor.printed.at(-1), "tidy");
});

debugging("restart takes up the edited file, and keeps the breakpoints", { "a.md": LOOP }, async (editor) => {
  await editor.open("a.md", {}, 7);
  await assert.rejects(editor.ask("restart", { arguments: { program: "gone.md" } }), /no such file/);
  assert.equal(await editor.value("1 + 1"), "2");
  editor.write("a.md", book("Run `echo x`.", "Run `echo y`.", "Run `echo z`."));
  assert.equal(await editor.go("restart"), "breakpoint a.md:7");
  assert.deepEqual(editor.printed, ["1", "2", "3", "x", "y"]);
  assert.equal(await editor.go("restart", { arguments: { program: "a.md", stopOnEntry: true } }), "entry a.md:5");
  assert.deepEqual([editor.events("terminated").length, editor.events("continued").length], [0, 2]);
});

const SLOW = book("Run `echo once >> log`.", `Run \`${WAIT}\`.`, "Run `cat log`.");
const ENDINGS = {
  terminate: async (editor) => assert.equal(await editor.go("terminate"), "exit 130"),
  disconnect: (editor) => editor.ask("disconnect").then(() => editor.gone),
  "the end of input": (editor) => editor.process.stdin.end() && editor.gone,
  SIGTERM: (editor) => editor.process.kill() && editor.gone,
};

for (const [name, end] of Object.entries(ENDINGS)) {
  debugging(`${name} leaves the run to be resumed`, { "a.md": SLOW }, async (editor) => {
    await Promise.all([editor.configurationSequence(), editor.launch({ program: "a.md", args: ["--yes"] })]);
    await editor.untilPrinted("began");
    await end(editor);
    assert.match(editor.output("console"), /stepwell resume/);
    assert.deepEqual([editor.printed, editor.stepwell("resume", "--interrupted", "skip")], [["began"], "once\n"]);
  });
}
