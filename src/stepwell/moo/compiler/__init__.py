"""Turns a MOO program into a Python function.

The Python is built as a syntax tree from the fixed templates in this package. A program's own text gets into it only as
constants, and as variable names behind the prefix `v_`; the code runs with `vocabulary` as all the names there are.
"""
