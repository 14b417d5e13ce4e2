"""What consoles read, without a console: ratings, the ends of statements, and values."""

import pytest

from stepwell.runbook.analyser import analyse
from stepwell.shellsyntax.consoles import Unfinished, rate, syntax
from stepwell.shellsyntax.consoles.results import table_in
from stepwell.shellsyntax.quoting import Unquotable

RATINGS = {
    "sql": r"""
        read    SELECT pid, now() - query_start, pg_blocking_pids(pid) FROM pg_stat_activity WHERE state <> 'idle'
        read    select 'drop table x; delete from y', "update" from t -- delete from t
        read    with a as (select 1) select * from a union select 2; values (1); table t
        read    select count(*) filter (where a), pg_catalog.pg_size_pretty(sum(b)) from s.t as u(a, b) limit 5
        read    select `a` from t where b = "it\"s" \G
        read    EXPLAIN DELETE FROM t
        read    explain (analyze, buffers) select * from t
        read    explain query plan select 1
        read    SHOW FULL PROCESSLIST; show create table t; describe t; use app
        read    begin; set local lock_timeout = '1s'; set search_path to a, b; rollback
        read    \dt+ public.*
        read    \c app
        read    select 1 \gx
        read    .schema jobs
        read    pragma table_info(jobs)
        change  commit
        change  select nextval('s')
        change  select pg_reload_conf()
        change  select app.count(1)
        change  select "f"(1)
        change  select * from t for update
        change  select * from t for share
        change  select * from t lock in share mode
        change  select pg_advisory_lock(1)
        change  select get_lock('a', 1)
        change  select * into u from t
        change  select 1 into outfile '/tmp/x'
        change  select @a := 1
        change  select :text
        change  select 'vacuum' \gexec
        change  select 1 \g out.txt
        change  explain select purge()
        change  explain analyze update t set a = 1 where id = 2
        change  analyze t
        change  with a as (insert into t values (1) returning *) select * from a
        change  insert into t values (1) on conflict (id) do update set a = 1
        change  create table t (a int references u on delete cascade)
        change  grant delete on t to ada
        change  alter table t alter a drop default
        change  set global max_connections = 1
        change  set wait_timeout = 1, global read_only = 1
        change  pragma journal_mode = wal
        change  select 'open
        change  selct 1
        change  \i fix.sql
        change  \watch 1
        change  \d t \! date
        change  \echo `date`
        change  .read fix.sql
        destroy DROP INDEX CONCURRENTLY i
        destroy truncate t
        destroy delete from t where id = 1
        destroy update t set a = (select 1 from u where b)
        destroy update t set a = 1 where 1 = 1
        destroy select 1; /* why */ drop table t
        destroy alter table t drop column a
        destroy with a as (delete from t returning *) select * from a
        destroy explain analyze delete from t
        destroy select pg_terminate_backend(1)
        destroy kill 12
        destroy do $$ begin update t set a = 1; end $$
        destroy \! rm -rf /srv
    """,
    "mysql": r"""
        read    select 'a\'; drop table t; --'
        change  select 1 /*! into outfile 'x' */
        destroy /*!50000 drop table t */
        destroy select 1--1; drop table t
    """,
    "psql": r"""
        read    select $$; drop table t$$ /* /* */ ; drop table t */
        destroy select 'a\'; drop table t; --'
    """,
    "redis": """
        read    GET flushall
        read    config get maxmemory
        read    3 ping
        change  config set maxmemory 1
        change  eval "return 1" 0
        change  get "open
        destroy FlushDB
        destroy client kill id 3
    """,
    "mongo": """
        read    db.jobs.find({state: "drop()"}).sort({at: -1}).limit(5)
        read    show dbs
        change  db.jobs.aggregate([{"$out": "copy"}])
        change  db.jobs.updateOne({}, {$set: {a: 1}})
        destroy db.jobs.deleteMany({})
    """,
    "ruby": "change User.count\ndestroy User.last.destroy!\nread exit",
    "shell": r"""
        read    sudo -u postgres psql app
        read    ssh -t db1 'cd /srv/app && bin/rails console -e production'
        read    kubectl exec -it db-0 -- mysql -u root -p
        read    psql "$DATABASE_URL"
        read    python3 manage.py shell
        read    mysql -e 'SHOW SLAVE STATUS\G'
        read    sqlite3 app.db 'select count(*) from <table>'
        read    redis-cli -n 2 ZSCORE due $job
        change  ./psql
        change  mysql --init-command 'set global read_only = 1'
        change  kubectl run -it --rm db --image postgres -- psql
        change  x=$(psql)
        destroy psql -c 'update t set a = 1'
        destroy sqlite3 app.db .tables 'drop table t'
    """,
}


@pytest.mark.parametrize("language", RATINGS)
def test_ratings(language):
    expected = {text: risk for risk, text in (row.split(None, 1) for row in RATINGS[language].strip().split("\n"))}
    found = {text: analyse(text)[0].risk if language == "shell" else rate(text, language) for text in expected}
    assert found == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("psql", "-- why\nselect ';';\n\\x\nselect 2 -- last", ["select ';';", "\\x", "select 2"]),
        ("psql", "create function f() begin atomic select 1; end; commit", [..., "commit"]),
        ("mysql", "use app\nselect 1\\G\nselect 2;", ["use app", "select 1\\G", "select 2;"]),
        ("mysql", "delimiter $$\ncreate event e do begin do 1; end$$\ndelimiter ;\ndo 2;", [..., "do 2;"]),
        (
            "sqlite",
            "create trigger t after insert on a begin select case when 1 then 2 end; end;\n.tables",
            [..., ".tables"],
        ),
        ("redis", "# why\nget a # a note\nset b '# c'", ["get a", "set b '# c'"]),
        ("mongo", "use app\ndb.a.find({\n b: ')'\n})\n  .count() // why\nit", ["use app", ..., "it"]),
        ("python", "if 1:\n    2\nexit()", ["if 1:\n    2", "exit()"]),
    ],
)
def test_where_statements_end(language, text, expected):
    found = [text[each.start : each.end] for each in syntax(language).split(text)]
    assert [... if wanted is ... else each for each, wanted in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        *(
            ("psql", text)
            for text in ("select 'a;", "select (1;", "do $$ begin", "/* /* */", "delete from t\n\\x\nwhere a")
        ),
        ("mysql", "select 'a\\';"),
        ("sqlite", "create trigger t after insert on a begin select 1;"),
        ("redis", 'set a "b'),
        ("mongo", "db.a.find({"),
    ],
)
def test_what_a_console_would_wait_for_more_of(language, text):
    with pytest.raises(Unfinished):
        syntax(language).split(text)


@pytest.mark.parametrize(
    ("language", "text", "value", "expected"),
    [
        ("psql", "select pg_terminate_backend(@)", "42", "42"),
        ("psql", "select pg_terminate_backend(@)", "pid", "'pid'"),
        ("psql", "delete from t where id = @", "1 or true", "'1 or true'"),
        ("psql", "select 1 -@", "-1", " -1"),
        ("psql", "select * from t where @ = 1", "true", '"true"'),
        ("psql", "vacuum @", "full", '"full"'),
        ("psql", "drop table @", "app.jobs", '"app"."jobs"'),
        ("psql", "insert into t (a, @) values (1)", 'b"c', '"b""c"'),
        ("psql", "insert into t (a) values (1, @)", "a\\b", "E'a\\\\b'"),
        ("psql", "select @ from t", "a", '"a"'),
        ("psql", "alter role ada password @", "b", "'b'"),
        ("psql", "select 1 -- @", "\ndrop table t;", "?drop table t?"),
        ("psql", "\\c @", "app", "app"),
        ("mysql", "use @", "app", "app"),
        ("mysql", "kill @", "7", "7"),
        ("mysql", "drop table @", "a`b", "`a``b`"),
        ("redis", "get @", "a b", '"a b"'),
        ("ruby", "@.count", "Ci::Build", "Ci::Build"),
        ("ruby", "User.find_by(name: @)", "#{exit}", '"\\x23\\x7bexit\\x7d"'),
        ("mongo", "db.@.find()", "jobs", "jobs"),
    ],
)
def test_a_value_is_a_literal_or_a_name_as_its_place_needs(language, text, value, expected):
    assert syntax(language).fill(text.split("@"), [value]) == text.replace("@", expected)


@pytest.mark.parametrize(
    ("language", "text", "value"),
    [
        ("psql", "\\c @", "a \\! date"),
        ("psql", "select '@'", "\0"),
        ("sqlite", ".once @", "|date"),
        ("ruby", "@.count", "User.delete_all"),
        ("ruby", "puts %w[@]", "] + [exit"),
        ("python", "r'@'", "\\"),
        ("vtysh", "show @", "a\nreload"),
    ],
)
def test_a_value_that_cannot_be_quoted_is_refused(language, text, value):
    with pytest.raises(Unquotable):
        syntax(language).fill(text.split("@"), [value])


@pytest.mark.parametrize(
    "output",
    [
        " pid |  query  \n-----+---------\n   1 | a || b +\n     | c\n  20 | 日本\n(2 rows)\n\n",
        "+-----+--------+\n| pid | query  |\n+-----+--------+\n|   1 | a || b |\n"
        "|  20 | 日本   |\n+-----+--------+\n2 rows\n",
        "-[ RECORD 1 ]--\npid   | 1\nquery | a || b\n-[ RECORD 2 ]--\npid   | 20\nquery | 日本\n",
        "*** 1. row ***\n  pid: 1\nquery: a || b\n*** 2. row ***\n  pid: 20\nquery: 日本\n2 rows in set\n",
    ],
)
def test_the_rows_of_a_result(output):
    first = "a || b\nc" if "+\n " in output else "a || b"
    assert table_in(output) == (("pid", "query"), [("1", first), ("20", "日本")])
