"""What a user can do, and who may do it. Front ends import this package alone.

Each submodule is loaded by the commands that need it, so this file imports nothing.

programs    read, plan and check a file
runs        start a run, or take up a stored one
debugging   the same under the debugger, and what is typed into one
finding     search a folder, and look up an alert's page
alerts      from a payload to a run, by hand or by the webhook
notifying   tell people about runs
open_runs   who is at work on a page already
history     list, report on and prune stored runs
replaying   tell one again from its journal
progress    a run's events as flat data, and what it has left undone
memory      what runbooks remember
users       teammates and their tokens
lines       the .neuro language, for a prompt that completes it
listing     a program's text, as rows or numbered lines
server      many users' runs in one process, with access control
moo         serve a MOO world
repairs     boil
events, errors, text    the types and words that front ends show
"""
