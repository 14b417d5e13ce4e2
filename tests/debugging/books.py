"""Programs that several tests step through."""

SECTIONS = """
    # Book

    ## First

    1. Run `echo a`.
    2. Follow [Helper](#helper) with **who** = `"db1"` and save as **got**.
    3. Run `echo b`.

    ## Second

    ```bash
    echo c
    echo d
    ```

    Run `echo e`.

    ## Helper

    1. Run `echo $who`.
    2. Return `who + "!"`.
"""

LOOP = """
    # Book

    ## Loop

    1. For each **n** in `[1, 2, 3]`:
       1. Run `echo $n`.
    2. Run `echo end`.
"""

FAILING = """
    # Book

    ## Work

    1. Run `cat wanted.txt` and save as **text**.
    2. Run `echo after`.
    3. Always: run `echo tidy`.
"""

# The command ends when the test makes the file `go`.
SLOW = """
    # Book

    ## Work

    1. Run `echo began; until test -e go; do sleep 0.02; done; echo ended`.
    2. Run `echo after`.
"""
