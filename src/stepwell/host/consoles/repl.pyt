# Runs at the prompt of any Python console, and takes its place: what it prints for an error would be too hard to tell
# from a step's own output. Given: `mark`, and the console's variables as `scope`.
import ast, base64, sys, traceback

# The line that started this does not belong in the person's history.
history = sys.modules.get("readline")
if history and "b64decode" in (history.get_history_item(history.get_current_history_length()) or ""):
    history.remove_history_item(history.get_current_history_length() - 1)

status, code = "ok", ""
while True:
    try:
        sys.stderr.flush()
        sys.stdout.write("<%s %s>" % (mark, status))
        sys.stdout.flush()
        code += sys.stdin.readline().strip() or sys.exit()
        status = "more"
        if code.endswith("."):
            for node in compile(base64.b64decode(code[:-1]), "<step>", "exec", ast.PyCF_ONLY_AST).body:
                exec(compile(ast.Interactive([node]), "<step>", "single"), scope)
            status, code = "ok", ""
    except (Exception, KeyboardInterrupt):
        status, code = "failed", ""
        kind, error, trace = sys.exc_info()
        traceback.print_exception(kind, error, trace.tb_next)
