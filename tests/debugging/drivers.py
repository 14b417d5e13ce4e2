"""The four front ends behind one set of verbs. Each is driven as its users drive it, and read from what it shows."""

import json
import re
import subprocess

import stepwell
from stepwell.frontends.dap.framing import framed
from tests.debugging.prompt import READING, Person
from tests.support import STEPWELL
from tests.web.rig import Server

TYPED = {"goto": ":go", "note": ":note", "repeat": ":repeat", "change": ":change", "follow": ":follow"}


class StateView:
    """For those that show the state view itself."""

    def where(self):
        state = self.state()
        failed = state["error_state"] and state["error_state"]["options"]
        mode = "past" if state["viewing"] else "failed" if failed else "asking" if state["question"] else "paused"
        return "ended" if state["status"] == "completed" else f"{mode} {state['current_step']['line']}"

    def tasks(self):
        return len(self.state()["tasks"])

    def pick(self, row):
        question = self.state()["question"]
        column = question["picks"]["columns"][question["fields"][0]["name"]][0]
        self.answer("answer", question["picks"]["rows"][row - 1][column])


class Python(StateView):
    def __init__(self, folder):
        self.debugger = stepwell.Debugger(folder / "book.md", cwd=folder)
        self.debugger.step_into()
        self.folder = folder

    def state(self):
        return self.debugger.state

    def move(self, motion):
        getattr(self.debugger, motion + "_" * (motion == "continue"))()

    def __getattr__(self, verb):
        return getattr(self.debugger, verb)

    def change(self, name, value):
        self.debugger.answer("change", name, values={name: value})

    def report(self):
        return stepwell.report(self.debugger.id)

    def reload(self):
        self.debugger.reset(reload=True)
        self.debugger.step_into()

    def leave_and_resume(self):
        self.debugger.close()
        self.debugger = stepwell.Debugger.resume(self.debugger.id)


class Rest(StateView):
    def __init__(self, folder):
        self.server = Server(folder.parent)
        self.run = self.server.owner.start(file="book.md", confirm=None)
        self.move("step_into")

    def state(self):
        return self.run.state

    def move(self, motion):
        self.run.step(motion, seq=self.state()["seq"])

    def set_breakpoint(self, line):
        self.run.do("breakpoint", step_id=str(line), action="set")

    def evaluate(self, expression):
        return self.run.do("evaluate", expression=expression)["value"]

    execute = evaluate

    def set_variable(self, name, value):
        self.run.do("variable", name=name, value=value)

    def answer(self, action, text=""):
        self.run.do("answer", action=action, text=text)

    def change(self, name, value):
        self.run.do("answer", action="change", text=name, values={name: value})

    def jump(self, line):
        self.run.do("jump", step_id=str(line))

    def kill(self, task):
        self.run.do("kill", task=task)

    def reveal(self, secret):
        return self.run.do("reveal", secret=secret)["value"]

    def report(self):
        return self.run.client.get(f"/api/runs/{self.run.id}/report").text

    def reload(self):
        self.run.id = self.run.do("step", command="reset", reload=True)["execution_id"]
        self.move("step_into")

    def leave_and_resume(self):
        self.run.step("close")
        self.run.do("resume")

    def close(self):
        self.server.close()


class Terminal:
    def __init__(self, folder):
        self.folder, self.person = folder, Person(folder, ["book.md"], {}, declines=[">"])
        self.type("s")

    def type(self, line):
        self.person.send(line)
        self.shown = self.person.prompt()
        assert "***" not in self.shown, self.shown
        return self.shown

    def where(self):
        if "has ended" in self.shown:
            return "ended"
        line, prompt = re.search(r"> +\S+ +book.md:(\d+)(.*)", self.type("bt"), re.S).groups()
        return f"{next((mode for mode in ('past', 'failed', 'asking') if mode in prompt), 'paused')} {line}"

    def move(self, motion):
        words = {"step_over": "n", "step_into": "s", "step_out": "r", "step_back": "back", "reverse_continue": "rc"}
        self.type(words.get(motion, "c"))

    def set_breakpoint(self, line):
        self.type(f"b {line}")

    def evaluate(self, expression):
        return json.loads(self.type(f"p {expression}").split("\n")[-2])

    def execute(self, code):
        self.type(code)

    def set_variable(self, name, value):
        self.type(f"set {name} = {json.dumps(value)}")

    def answer(self, action, text=""):
        self.type(f"{TYPED.get(action, action)} {text}")

    def pick(self, row):
        self.person.send("answer")
        self.person.child.expect_exact(READING)
        self.type(f"#{row}")

    def change(self, name, value):
        self.type(f":change {name} = {value}")

    def jump(self, line):
        self.type(f"j {line}")

    def tasks(self):
        return len(re.findall(r"^[> ] \d+  ", self.type("tasks"), re.M))

    def kill(self, task):
        self.type(f"kill {task}")

    def reveal(self, secret):
        return self.type(f"reveal {secret}").split("\n")[-2]

    def report(self):
        self.type("report saved.md")
        return (self.folder / "saved.md").read_text()

    def reload(self):
        self.type("reset reload")
        self.type("s")

    def leave_and_resume(self):
        self.person.leave()
        self.person = Person(self.folder, ["--resume"], {}, declines=[">"])

    def close(self):
        self.person.child.close(force=True)


class Editor:
    def __init__(self, folder):
        self.folder, self.source, self.lines = folder, {"path": str(folder / "book.md")}, []
        self.launch(program=self.source["path"], stopOnEntry=True)

    def launch(self, **configuration):
        self.process = subprocess.Popen(
            [*STEPWELL, "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=self.folder
        )
        self.ask("initialize")
        self.ask("launch", **configuration)
        self.go("configurationDone")

    def read(self):
        length = int(self.process.stdout.readline().split()[1])
        return json.loads(self.process.stdout.read(length + 2))

    def ask(self, command, **arguments):
        self.process.stdin.write(framed({"seq": 1, "type": "request", "command": command, "arguments": arguments}))
        self.process.stdin.flush()
        self.early = []
        while (message := self.read())["type"] != "response":
            self.early.append(message)
        assert message["success"], message
        return message["body"]

    def go(self, command, **arguments):
        self.ask(command, threadId=1, **arguments)
        events = iter(lambda: self.early.pop(0) if self.early else self.read(), None)
        self.stop = next(each for each in events if each["event"] in ("stopped", "terminated"))["body"]

    def frame(self):
        return self.ask("stackTrace", threadId=1)["stackFrames"][0]

    def where(self):
        if not self.stop:
            return "ended"
        mode = {"question": "asking", "exception": "failed"}.get(self.stop["reason"], "paused")
        return f"{'past' if 'past' in self.stop.get('description', '') else mode} {self.frame()['line']}"

    def move(self, motion):
        requests = {"step_over": "next", "step_into": "stepIn", "step_out": "stepOut", "step_back": "stepBack"}
        self.go((requests | {"reverse_continue": "reverseContinue"}).get(motion, motion))

    def set_breakpoint(self, line):
        self.lines.append(line)
        self.ask("setBreakpoints", source=self.source, lines=self.lines)

    def execute(self, text):
        return self.ask("evaluate", expression=text)["result"]

    def evaluate(self, expression):
        return json.loads(self.execute(expression))

    def set_variable(self, name, value):
        scope = self.ask("scopes", frameId=self.frame()["id"])["scopes"][0]
        self.ask("setVariable", variablesReference=scope["variablesReference"], name=name, value=json.dumps(value))

    def answer(self, action, text=""):
        typed = f"{TYPED.get(action, action)} {text}"
        self.execute(typed) if action == "note" else self.go("evaluate", expression=typed)

    def pick(self, row):
        self.answer("pick", row)

    def change(self, name, value):
        self.answer("change", f"{name} = {value}")

    def jump(self, line):
        self.go("goto", targetId=self.ask("gotoTargets", source=self.source, line=line)["targets"][0]["id"])

    def tasks(self):
        return len(self.ask("threads")["threads"])

    def kill(self, task):
        self.ask("terminateThreads", threadIds=[task])

    def reveal(self, secret):
        return self.execute(f":reveal {secret}")

    def report(self):
        self.execute(":report saved.md")
        return (self.folder / "saved.md").read_text()

    def reload(self):
        self.go("restart")

    def leave_and_resume(self):
        self.close()
        self.launch(resume="latest")

    def close(self):
        self.process.communicate()
