from textwrap import dedent

from stepwell.runbook.analysis import steps_of
from stepwell.runbook.reader import read

# Every kind of step, and most kinds of block.
EVERYTHING = """\
---
cwd: ..
inputs:
  host: {default: localhost, description: Where to look}
  api_token: {secret: true}
---
# Disk triage

1. Run `df -h` for at most 10 seconds and save as **used**.
2. Set **limit** to `90`. Add `host` to **bad**.
3. Remember **used**.
4. If `used > limit`, say "Disk is at $used%." and stop.
5. Otherwise:
   - For each **dir** in `lines(used)`:
     1. Follow [Clean up](#clean-up) with **dir** = `"/tmp"` and save as **freed**.
     2. If that fails, fail "no luck".
6. Always:
   ```sh {"timeout": "5m", "name": "tidy"}
   cat > <notes file> <<EOF
   $used
   EOF
   ```
7. Expect `used < 95`.
8. Wait until `curl -fs $host` succeeds, every 2 seconds, for at most 60 seconds.
9. Start `tail -f log` in the background as **watch**. Stop **watch**.
10. Ask the model "Why?" about **used** and save as **cause**.
11. On `ssh db1`:
    - Run `uptime`.
12. Page the on-call.

## Clean up

```console
$ du -s "$dir" | \\
    cut -f1
12
```

Save the output as **size**. Return `size`.

## Rollback

If it is down, on the master node, run:

    systemctl restart app

```neuro
\\echo done
```

=== "Query"

    ```sql
    select * from jobs where id = 7;
    ```

=== "File"

    Create the file `my-app.conf`:

    ```ini
    pod = {{ $labels.pod }}
    ```

## Staging

Run `A=1`.

## Production

Run `kubectl logs web-7d9f`.
"""


def program(text):
    return read(dedent(text), "book.md")


def steps(text, kind=None):
    return [step for _, step in steps_of(program(text)) if kind in (None, step.TYPE)]


def commands(text):
    return steps(text, "command")


def block(tag, code, lead=""):
    return f"{lead}\n\n```{tag}\n{code}\n```\n"


def problems(text):
    return [f"{line} {severity}: {message}" for line, message, severity in program(text).problems]


def shape(found):
    """Steps as nested lists of their types, with `?` for one behind a question."""
    result = []
    for step in found:
        result.append(step.TYPE + "?" * bool(step.doubts))
        result += [shape(block) for block in step.blocks()]
    return result


def outline(text):
    return shape(program(text).procedures[0].steps)


def shown(text):
    """All of the Markdown that a run shows as prose, in order."""

    def of(found):
        for step in found:
            yield step.prose
            for option in getattr(step, "options", ()):
                yield from (*of(option.body), option.prose)
            for nested in step.blocks() if step.TYPE != "choice" else ():
                yield from of(nested)

    parts = (part for each in program(text).procedures for part in (*of(each.steps), each.prose))
    return [part for part in parts if part]
