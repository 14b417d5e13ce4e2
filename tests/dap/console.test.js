const { assert, book, debugging, WAIT } = require("./editor");

const RISKY = book("Run `touch one two`.", "Run `rm -rf one`.", "Run `rm -rf two`.", "Run `echo end`.");

debugging("consent is given only in the console, and only in a whole word", { "a.md": RISKY }, async (editor) => {
  assert.equal(await editor.open("a.md"), "question a.md:6");
  assert.match(editor.output("console"), /\$ rm -rf one\n.*destroy.*\n.*yes, all, skip, edit COMMAND, quit/);
  await assert.rejects(editor.go("continue"), /waiting for an answer/);
  await assert.rejects(editor.value("y"), /Type in the debug console/);
  await assert.rejects(editor.value("yes", "watch"));
  await assert.rejects(editor.value("!rm one", "hover"), /only from the debug console/);
  await editor.value("");
  assert.equal(await editor.answer("no"), "question a.md:7");
  assert.equal(await editor.answer("yes"), "exit 0");
  assert.deepEqual([editor.has("one"), editor.has("two"), editor.events("continued").length], [true, false, 2]);
});

const FORM = book("Run `touch <first> <second>`.", "Run `touch <third> <fourth>`.");

debugging("with forms, one line gives a step's values and its consent", { "a.md": FORM }, async (editor) => {
  assert.equal(await editor.open("a.md", { forms: true, confirm: "change" }), "question a.md:5");
  assert.match(editor.output("console"), /yes first=… second=…/);
  await assert.rejects(editor.value("yes first"), /NAME=VALUE/);
  await assert.rejects(editor.value("yes first='a"), /NAME=VALUE/);
  await assert.rejects(editor.value("yes fifth=a"), /called first, second/);
  assert.equal(await editor.answer("yes first='a b' second=c=d"), "question a.md:6");
  assert.deepEqual([editor.has("a b"), editor.has("c=d")], [true, true]);
  assert.equal(await editor.answer("yes third=e"), "question a.md:6");
  assert.deepEqual([await editor.answer("answer f"), editor.has("e")], ["question a.md:6", false]);
  assert.deepEqual([await editor.answer("yes"), editor.has("f")], ["exit 0", true]);
});

const ASKING = book("Run `echo <HOST> <PORT>`.", "Run `echo $API_TOKEN`.", "Run `true`.");

debugging("inputs come from the configuration, or are asked for", { "a.md": ASKING }, async (editor) => {
  assert.equal(await editor.open("a.md", { inputs: { host: "db1; touch made" } }, 7), "question a.md:5");
  await assert.rejects(editor.value("answer"), /give the value/);
  assert.equal(await editor.answer("answer 5432"), "question a.md:6");
  await assert.rejects(editor.value("correct-horse-battery"), /answer VALUE/);
  await editor.answer("answer correct-horse-battery");
  assert.deepEqual([editor.printed.slice(0, 4), editor.has("made")], [["db1;", "touch", "made", "5432"], false]);
  await editor.value("API_TOKEN");
  await editor.members(await editor.scope("Variables"));
  await editor.go("continue");
  assert.doesNotMatch(JSON.stringify(editor.messages) + editor.stepwell("report", "--format", "json"), /correct-horse/);
});

const FAILING = book(
  ...["a", "b", "c", "d"].map((name) => `Run \`cat ${name}\` and save as **${name}**.`),
  "Always: run `echo tidy`.",
);

debugging("a failure stops the run, and is mended from the console", { "a.md": FAILING }, async (editor) => {
  assert.equal(await editor.open("a.md"), "exception a.md:5");
  const { description, breakMode } = await editor.ask("exceptionInfo", { threadId: 1 });
  assert.match(
    `${breakMode} ${description}`,
    /^unhandled .*status 1.*\n.*retry, edit COMMAND, skip, manual RESULT, abort/,
  );
  await editor.value("!echo mended | tee a");
  assert.ok(editor.printed.includes("mended"));
  assert.equal(await editor.answer("retry"), "step a.md:6");
  await editor.go("next");
  await assert.rejects(editor.value("edit"), /edit cat b/);
  await editor.answer("edit echo edited");
  await editor.go("next");
  await editor.answer("manual typed");
  assert.equal(await editor.value("[a, b, c]"), '["mended", "edited", "typed"]');
  await editor.go("next");
  assert.equal(await editor.answer("abort"), "exit 1");
  assert.equal(editor.printed.at(-1), "tidy");
});

const VALUES = book("Run `export OWN=mine`.", "Run `echo $OWN $data`.");

debugging("lists and maps open, and their members can be set", { "a.md": VALUES }, async (editor) => {
  const inputs = { data: { hosts: ["a", "b", "c"] }, long: "x".repeat(5000) };
  await editor.open("a.md", { inputs }, 6);
  const variables = await editor.scope("Variables");
  const { data, long } = await editor.members(variables);
  assert.deepEqual([long.value.length < 4100, long.presentationHint.attributes], [true, ["readOnly"]]);
  assert.equal(await editor.value("long", "clipboard"), inputs.long);
  const { hosts } = await editor.members(data);
  assert.deepEqual(Object.keys(await editor.members(hosts, { filter: "indexed", start: 1, count: 1 })), ["1"]);
  assert.equal((await editor.set(hosts, "1", "1.10")).value, '"1.10"');
  assert.equal((await editor.set(await editor.scope("Shell"), "OWN", "yours")).value, '"yours"');
  await editor.go("continue");
  assert.equal(editor.output("stdout"), 'yours {"hosts": ["a", "1.10", "c"]}\n');
});

debugging("a command typed in the console can be cancelled", { "a.md": VALUES }, async (editor) => {
  await editor.open("a.md", { stopOnEntry: true });
  const stale = await editor.scope("Variables");
  const requestId = editor.sequence;
  const refused = assert.rejects(editor.value(`!${WAIT}`), /interrupted/);
  await editor.untilPrinted("began");
  await editor.ask("cancel", { requestId: 1 });
  await assert.rejects(editor.go("next"), /running/);
  await editor.ask("cancel", { requestId });
  await refused;
  assert.equal(await editor.go("next"), "step a.md:6");
  await assert.rejects(editor.members(stale), /no longer/);
});

const NOISY = book(
  "Run `cat; printf 'Content-Length: 2\\r\\n\\r\\n{} \\377 é\\n'; echo err >&2`.",
  "Run `head -c 3000000 /dev/zero | tr '\\0' x`.",
  "Run `echo end`.",
);

debugging("a step can neither read the protocol nor write it", { "a.md": NOISY }, async (editor) => {
  assert.equal(await editor.open("a.md"), "exit 0");
  const output = editor.output("stdout");
  assert.ok(output.startsWith("Content-Length: 2\r\n\r\n{} \ufffd é\nerr\nxxx") && output.endsWith("xend\n"));
  assert.ok(output.length < 1.1e6);
  assert.match(editor.output("console"), /rest of this command's output/);
});
