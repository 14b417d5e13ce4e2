const { assert, book, debugging, LOOP, SECTIONS, WAIT } = require("./editor");

debugging("stepping over, into and out of a runbook's sections", { "a.md": SECTIONS }, async (editor) => {
  assert.equal(await editor.open("a.md", { stopOnEntry: true }), "entry a.md:5");
  assert.deepEqual(editor.printed, []);
  assert.equal(await editor.go("next"), "step a.md:6");
  assert.equal(await editor.go("stepIn"), "step a.md:11");
  assert.deepEqual(
    editor.frames.map((each) => `${each.name}:${each.line}`),
    ["helper:11", "work:6"],
  );
  const page = await editor.ask("stackTrace", { threadId: 1, startFrame: 1, levels: 5 });
  assert.deepEqual([page.totalFrames, page.stackFrames], [2, editor.frames.slice(1)]);
  await editor.set(await editor.scope("Variables"), "who", "db2");
  assert.equal(await editor.go("stepOut"), "step a.md:7");
  assert.equal(await editor.go("continue"), "exit 0");
  assert.deepEqual(editor.printed, ["a", "db2", "db2!"]);
  await assert.rejects(editor.go("next"), /has ended/);
});

debugging("stepping back shows the past and runs nothing", { "a.md": LOOP }, async (editor) => {
  assert.equal(await editor.open("a.md", {}, 7), "breakpoint a.md:7");
  assert.equal(await editor.go("stepBack"), "step a.md:6");
  assert.equal(await editor.value("n"), "3");
  await editor.go("stepBack");
  assert.equal((await editor.members(await editor.scope("Variables"))).n.value, "2");
  await assert.rejects(editor.set(await editor.scope("Variables"), "n", "9"), /view of the past/);
  await editor.go("next");
  await editor.breakAt("a.md", { line: 6, condition: "n == 1" });
  assert.equal(await editor.go("reverseContinue"), "breakpoint a.md:6");
  assert.equal(await editor.value("n", "watch"), "1");
  assert.equal(await editor.go("reverseContinue"), "entry a.md:5");
  await assert.rejects(editor.go("stepBack"), /no earlier step/);
  assert.equal(await editor.go("continue"), "step a.md:7");
  assert.deepEqual(editor.printed, ["1", "2", "3"]);
  assert.match(editor.output("console"), /Nothing .* has been undone/);
});

const SLOW = book(`Run \`${WAIT}\`.`, "Run `echo left-out`.", "Run `echo last`.");

debugging("pausing, interrupting and jumping", { "a.md": SLOW }, async (editor) => {
  await Promise.all([editor.configurationSequence(), editor.launch({ program: "a.md" })]);
  await editor.untilPrinted("began");
  await assert.rejects(editor.go("next"), /running/);
  assert.equal(await editor.go("pause"), "pause a.md:5");
  assert.equal(await editor.answer("interrupt"), "exception a.md:5");
  const { targets } = await editor.ask("gotoTargets", { source: editor.frames[0].source, line: 7 });
  assert.equal(await editor.go("goto", { targetId: targets[0].id }), "goto a.md:7");
  assert.equal(await editor.go("continue"), "exit 0");
  assert.deepEqual(editor.printed, ["began", "last"]);
});

const BACKGROUND = book(`Start \`${WAIT}\` in the background as **job**.`, "Run `echo one`.", "Run `echo two`.");

debugging("tasks are threads", { "a.md": BACKGROUND }, async (editor) => {
  await editor.open("a.md", {}, 7);
  await editor.value("1 + 1");
  const { threads } = await editor.ask("threads");
  assert.deepEqual(threads, [
    { id: 1, name: "main" },
    { id: 2, name: "job" },
  ]);
  const { stackFrames } = await editor.ask("stackTrace", { threadId: 2 });
  assert.equal(stackFrames[0].line, 5);
  assert.notEqual(stackFrames[0].id, editor.frames[0].id);
  await editor.ask("terminateThreads", { threadIds: [2] });
  await editor.go("continue");
  assert.deepEqual(
    editor.events("thread").map((each) => `${each.reason} ${each.threadId}`),
    ["started 1", "started 2", "exited 2", "exited 1"],
  );
});

const SCRIPTS = {
  "main.neuro": ["\\set[who=db1]", "%% a comment", "\\lib/inner.neuro", "\\echo ${who}", "\\require sh"],
  "lib/inner.neuro": ["\\echo one", "\\echo two"],
};

debugging("a script, what it calls, and a bundled one", SCRIPTS, async (editor) => {
  assert.equal(await editor.open("main.neuro", {}, 2), "breakpoint main.neuro:3");
  await editor.breakAt("lib/inner.neuro", 2);
  assert.equal(await editor.go("continue"), "breakpoint inner.neuro:2");
  assert.equal(editor.frames[0].source.path, editor.path("lib/inner.neuro"));
  assert.equal(await editor.value("${who}", "hover"), '"db1"');
  await editor.set(await editor.scope("Variables"), "who", '"db2"');
  await editor.go("stepOut");
  await editor.go("next");
  assert.match(await editor.go("stepIn"), /^step require.neuro:/);
  assert.equal(await editor.go("continue"), "exit 0");
  assert.deepEqual(editor.printed.slice(-3), ["one", "two", "db2"]);
});

const MOO = [
  "o = create($nothing);",
  'add_verb(o, {player, "rxd", "twice"}, {"this", "none", "this"});',
  'set_verb_code(o, "twice", {"return args[1] * 2;"});',
  "for i in [1..3]",
  "  n = o:twice(i);",
  "endfor",
  "fork (0)",
  '  notify(player, tostr("child", n));',
  "endfork",
  'notify(player, tostr("main", n));',
];

debugging("MOO code, its verbs and its forks", { "a.moo": MOO }, async (editor) => {
  assert.equal(await editor.open("a.moo", {}, { line: 5, condition: "i == 3" }, 7, 8), "breakpoint a.moo:5");
  const { o, n } = await editor.members(await editor.scope("Variables"));
  assert.match(o.value, /^#\d+$/);
  assert.equal(n.value, "4");
  await editor.go("stepIn");
  assert.match(editor.frames[0].name, /twice, line 1: return/);
  assert.equal(await editor.go("continue"), "breakpoint a.moo:7");
  await editor.value(";n + 1");
  await editor.set(await editor.scope("Variables"), "n", "50");
  assert.equal(await editor.go("continue"), "breakpoint a.moo:8");
  assert.notEqual(editor.stop.threadId, 1);
  assert.equal(await editor.go("continue"), "exit 0");
  assert.deepEqual(editor.printed, ["7", "main50", "child50"]);
});

debugging(
  "MOO code that has failed still shows its variables",
  { "a.moo": ["n = 0;", "x = 1 / n;"] },
  async (editor) => {
    assert.equal(await editor.open("a.moo"), "exception a.moo:2");
    const variables = await editor.scope("Variables");
    assert.deepEqual([(await editor.members(variables)).n.value, await editor.value("n", "hover")], ["0", "0"]);
    await assert.rejects(editor.set(variables, "n", "1"), /only be read/);
  },
);

debugging(
  "a section in its turn has no caller",
  { "a.md": [...LOOP, "", "## Next", "", "Run `true`."] },
  async (editor) => {
    assert.deepEqual([await editor.open("a.md", {}, 11), editor.frames.length], ["breakpoint a.md:11", 1]);
  },
);
