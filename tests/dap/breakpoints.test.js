const fs = require("node:fs");
const { pathToFileURL } = require("node:url");
const { assert, book, debugging, LOOP, SECTIONS } = require("./editor");

debugging("the client's own breakpoint scenario", { "a.md": SECTIONS }, async (editor) => {
  await editor.hitBreakpoint({ program: editor.path("a.md") }, { path: editor.path("a.md"), line: 11 });
});

debugging("conditions, and breakpoints that cannot be set", { "a.md": LOOP }, async (editor) => {
  await editor.open("a.md", { stopOnEntry: true });
  const set = await editor.breakAt("a.md", { line: 6, condition: "n == 2" }, { line: 7, condition: "n ==" }, 99);
  assert.deepEqual(
    set.map((each) => each.verified),
    [true, false, false],
  );
  assert.match(set[1].message, /not a valid expression/);
  assert.match(set[2].message, /no step at line 99/);
  assert.equal(await editor.go("continue"), "breakpoint a.md:6");
  assert.deepEqual([editor.printed, editor.stop.hitBreakpointIds], [["1"], [set[0].id]]);
  await editor.breakAt("a.md", 6);
  await editor.breakAt("a.md");
  assert.equal(await editor.go("continue"), "exit 0");
});

debugging("all configuration may come before the launch", { "a.md": SECTIONS }, async (editor) => {
  await editor.initializeRequest();
  assert.equal((await editor.breakAt("a.md", 7))[0].verified, true);
  const { breakpoints } = await editor.ask("setFunctionBreakpoints", {
    breakpoints: [{ name: "Helper" }, { name: "no" }],
  });
  assert.equal(breakpoints[0].reason, "pending");
  await editor.ask("setExceptionBreakpoints", { filters: [] });
  await editor.ask("configurationDone");
  assert.equal(await editor.go("launch", { program: "a.md" }), "function breakpoint a.md:11");
  assert.deepEqual(
    editor.events("breakpoint").map(({ breakpoint }) => [breakpoint.id, breakpoint.verified]),
    breakpoints.map((each, index) => [each.id, index === 0]),
  );
  assert.equal(await editor.go("continue"), "breakpoint a.md:7");
});

debugging("lines from 0, and paths as URIs", { "a b/é.md": LOOP }, async (editor) => {
  const path = pathToFileURL(editor.path("a b/é.md")).href;
  await editor.initializeRequest({ adapterID: "x", linesStartAt1: false, columnsStartAt1: false, pathFormat: "uri" });
  await editor.ask("launch", { program: path });
  assert.equal((await editor.ask("setBreakpoints", { source: { path }, lines: [5] })).breakpoints[0].line, 5);
  assert.equal(await editor.go("configurationDone"), "breakpoint é.md:5");
  assert.deepEqual([editor.frames[0].source.path, editor.frames[0].column, editor.printed], [path, 0, []]);
});

const NAMESAKES = {
  "real/README.md": book("Run `echo a`.", "Follow [Other](other/README.md).", "Run `echo b`."),
  "real/other/README.md": book("Run `echo c`.", "Run `echo d`."),
};

debugging("files through symlinks, and files of one name", NAMESAKES, async (editor) => {
  fs.symlinkSync("real", editor.path("link"));
  fs.symlinkSync("real/README.md", editor.path("alias.md"));
  await editor.launch({ program: editor.path("link/README.md") });
  await editor.breakAt("alias.md", 7);
  await editor.breakAt("link/other/README.md", 6);
  await editor.go("configurationDone");
  assert.deepEqual([editor.frames[0].source.path, editor.printed], [editor.path("link/other/README.md"), ["a", "c"]]);
  assert.equal(await editor.go("continue"), "breakpoint alias.md:7");
});

const FENCES = ["# Book", "", "```bash", "echo a", "echo b", "```", "", "```moo", "x = 1;", "x = x + 1;", "```", ""];

debugging("lines within fences, in a file from Windows", {}, async (editor) => {
  editor.write("a.md", Buffer.from("\ufeff" + FENCES.join("\r\n"), "utf16le"));
  assert.equal(await editor.open("a.md", {}, 5, 10), "breakpoint a.md:5");
  assert.deepEqual(editor.printed, ["a"]);
  assert.equal(await editor.go("continue"), "breakpoint a.md:10");
  assert.equal(await editor.value("x"), "1");
});
