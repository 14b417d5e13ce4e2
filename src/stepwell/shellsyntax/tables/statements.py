"""What the statements of consoles do. SQL is matched in the form of `sql_tokens.words`."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DESTROYING_SQL = (
    r"^(?:drop|truncate|delete|kill|shutdown|restart|purge|reset (?:master|slave|replica|binary))\b"
    r"|^alter\b.* (?:drop(?! (?:default|not null))|truncate|discard)\b|^create or replace (?:table|database)\b"
    r"|^(?:with|merge|copy|prepare)\b.*\bdelete\b|\bpg_(?:(?:terminate|cancel)_backend|drop_\w+) \("
)
# These need no parser: they show something, or touch only the session.
READING_SQL = (
    r"show(?: (?:count \( \* \)|[^ (]+))*|use \S+"
    r"|(?:begin|start transaction)(?: (?:transaction|work|deferred|isolation|level|read|only|write"
    r"|repeatable|committed|serializable|with|consistent|snapshot|,))*"
    r"|(?:rollback|abort)(?: (?:work|transaction))?(?: to .*)?|savepoint \S+"
    r"|(?:re)?set (?:session |local )?(?:search_path|\w+_timeout|time ?zone|datestyle|application_name|work_mem|names"
    r"|enable_\w+|max_(?:execution|statement)_time|transaction (?:read only|isolation level))\b[^(@,]*(?:, [^ (@]+ ?)*"
    r"|pragma (?:\w+ \. )?(?:(?:table_x?info|index_(?:list|x?info)|foreign_key_(?:list|check)"
    r"|(?:integrity|quick)_check)(?: \( \S+ \))?|(?:database|table)_list|page_(?:count|size)|freelist_count"
    r"|journal_mode|\w+_version|foreign_keys|encoding|compile_options|synchronous|auto_vacuum|busy_timeout|cache_size)"
)
# In a query that otherwise only reads: a function of some other schema than the system's, or one with a quoted name.
ACTING_SQL = r'(?<!\bpg_catalog) \. \S+ \(|(?<! as) "" \(|\block in share mode\b|\bprocedure\b|\. nextval\b'
# Those that change nothing, beside the standard ones that sqlglot knows.
HARMLESS_FUNCTIONS = (
    r"pg_(?:\w*_size|size_\w+|(?:stat_)?get_\w+|is_\w+|\w+_is_visible|has_role|(?:current|last)_(?:wal|xlog|xact)_\w+"
    r"|(?:wal|xlog)(?:file_name\w*|_lsn_diff|_location_diff)|blocking_pids|safe_snapshot_blocking_pids|backend_pid"
    r"|(?:postmaster_start|conf_load)_time|typeof|(?:relation|filenode)_(?:file\w+|relation)|tablespace_\w+|control_\w+"
    r"|partition_\w+|encoding_to_char|client_encoding|ls_\w+dir|sleep(?:_for)?|current_logfile|xact_commit_timestamp)"
    r"|current_(?:setting|database|schemas?|query|user)|has_\w+_privilege|inet_(?:client|server)_\w+|(?:obj|col)_description"
    r"|to_(?:reg\w+|jsonb?|hex|seconds|days)|format_type|quote(?:_\w+)?|(?:mxid_)?age|now|(?:clock|statement|transaction)_timestamp"
    r"|jsonb?_\w+|(?:row|array)_to_\w+|array_\w+|regexp_\w+|make_\w+|justify_\w+|string_to_array|cardinality|split_part"
    r"|hashtext|btrim|octet_length|convert_(?:to|from)|host|every|row|all|any|some|version|txid_(?:current_snapshot|snapshot_\w+)"
    r"|database|schema|(?:session_|system_)?user|connection_id|found_rows|row_count|sleep|sysdate|cur(?:date|time)|field"
    r"|unix_timestamp|from_unixtime|timediff|(?:sec_to_time|time_to_sec)|time_format|(?:add|sub)(?:date|time)|inet6?_(?:aton|ntoa)"
    r"|find_in_set|format_(?:bytes|pico_time)|is_(?:free|used)_lock|gtid_sub(?:set|tract)|bin_to_uuid|uuid_to_bin|crc32"
    r"|sqlite_version|typeof|total|printf|julianday|datetime|unixepoch|(?:total_)?changes|last_insert_rowid|pragma_\w+_(?:x?info|list)"
)
# The consoles' own commands. A second command on the line, a backquote, a pipe or a variable is doubt.
_ARGUMENTS = r"(?:\s[^\\`|:]*)?;?"
READING_COMMANDS = {
    "psql": r"\\(?:d\w*|l(?:ist)?|z|s[fv]|x|a|t|timing|c(?:onnect|onninfo)?|encoding|echo|h(?:elp)?|\?|errverbose|watch"
    rf"|gdesc|crosstabview|gset|pset(?! pager\w* (?!off|0)))\+?{_ARGUMENTS}"
    r"|\\gx?;?|\\set (?:ON_ERROR_STOP|VERBOSITY) \w+|help",
    "mysql": rf"(?i:use|status|nopager|(?:no)?warnings?|help|charset){_ARGUMENTS}|\\[usnWwh]{_ARGUMENTS}",
    "sqlite": r"\.(?:tables?|(?:full)?schema|index(?:es)?|indices|databases|dbinfo|dump|show|help|mode|headers?|width"
    r"|nullvalue|separator|timer|timeout|stats|eqp|print|version)(?:\s.*)?",
}
DESTROYING_COMMANDS = r"\\lo_unlink|\.restore\b|\.open\b.*--new"

# A subcommand follows a |, as in the output of COMMAND.
REDIS_READS = _words("""
    get mget getrange substr strlen lcs getbit bitcount bitpos bitfield_ro exists type ttl pttl expiretime pexpiretime
    keys scan randomkey dbsize dump sort_ro hget hmget hgetall hkeys hvals hlen hexists hscan hstrlen hrandfield httl
    lrange llen lindex lpos smembers scard sismember smismember srandmember sscan sinter sintercard sunion sdiff
    zrange zrangebyscore zrangebylex zrevrange zrevrangebyscore zrevrangebylex zcard zcount zlexcount zscore zmscore
    zrank zrevrank zscan zrandmember zdiff zinter zintercard zunion xlen xrange xrevrange xread xpending xinfo pfcount
    geopos geodist geohash geosearch georadius_ro georadiusbymember_ro object command pubsub ping echo info role time
    lastsave monitor subscribe psubscribe select auth multi discard help quit exit lolwut config|get slowlog|get
    slowlog|len client|list client|info client|id client|getname memory|usage memory|stats memory|doctor
    memory|malloc-stats latency|latest latency|history latency|doctor latency|graph latency|histogram cluster|info
    cluster|nodes cluster|slots cluster|shards cluster|myid cluster|keyslot cluster|replicas cluster|slaves
    cluster|links cluster|countkeysinslot cluster|getkeysinslot acl|whoami acl|list acl|users acl|getuser acl|cat
    module|list script|exists function|list function|stats sentinel|masters sentinel|master sentinel|slaves
    sentinel|replicas sentinel|sentinels sentinel|get-master-addr-by-name sentinel|ckquorum
""")
REDIS_DESTROYS = _words("""
    del unlink getdel flushall flushdb shutdown replicaof slaveof failover swapdb debug hdel srem zrem lrem ltrim xdel
    xtrim zremrangebyscore zremrangebyrank zremrangebylex client|kill script|flush script|kill function|flush
    function|delete function|kill cluster|reset cluster|forget cluster|failover cluster|flushslots cluster|delslots
    xgroup|destroy acl|deluser sentinel|failover sentinel|remove
""")
MONGO_READS = _words("""
    find findOne count countDocuments estimatedDocumentCount distinct aggregate sort limit skip pretty toArray explain
    hint projection itcount stats dataSize storageSize totalSize totalIndexSize getIndexes getCollection
    getCollectionNames getCollectionInfos getSiblingDB getName getUsers getRoles currentOp serverStatus hostInfo
    version hello isMaster status conf config getReplicationInfo printReplicationInfo printSecondaryReplicationInfo
    printShardingStatus getBalancerState isBalancerRunning getProfilingStatus print printjson ObjectId ISODate Date
    NumberLong NumberInt UUID
""")
