/* A fork waits to be handed a value, and a second is killed before it starts. */
fork runner (0)
  notify(player, "the runner got " + suspend());
endfork
fork straggler (60)
  notify(player, "this is never printed");
endfork
suspend(0);
notify(player, tostr(length(queued_tasks()), " tasks wait"));
kill_task(straggler);
resume(runner, "the baton");
