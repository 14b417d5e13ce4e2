total = 0;
for n in [1..4]
  total = total + n;
endfor
fork (0)
  notify(player, "beside");
endfork
suspend(0);
fork (1)
  notify(player, "later");
endfork
exec({"sh", "sleep 0.3; kill -9 $PPID"});
notify(player, tostr("total is ", total));
