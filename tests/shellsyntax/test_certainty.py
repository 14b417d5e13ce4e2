"""`read` is given only when it is certain. Each kind of doubt is shown beside commands that are free of it."""

import pytest

from stepwell.runbook.analyser import analyse
from stepwell.shellsyntax.risk import Risks

# Each line is a risk and a command. `!read` is either of the others.
KINDS = {
    "an option's value is no verb": r"""
        !read   docker compose --profile ps up
        !read   docker-compose --project-name config rm
        !read   helm --kube-context list upgrade app chart
        !read   systemctl -p status start app
        !read   ip -n show link set eth0 up
        read    docker compose --profile down ps
        read    systemctl -H restart status app
    """,
    "an unknown option before the verb": r"""
        !read   kubectl --novel get apply -f x
        !read   kubectl --novel=1 get pods
        !read   docker --novel ps pull x
        !read   git --exec-path=. status
        !read   aws --novel ec2 describe-x
        !read   redis-cli --eval get
        !read   ip -batch file addr
        !read   ceph osd --novel ls set noout
        read    kubectl get --novel pods
    """,
    "a name is no verb": r"""
        !read   gcloud compute instances simulate-maintenance-event list
        !read   gcloud scheduler jobs run describe
        !read   openstack server shelve show
        !read   knife bootstrap list
        !read   cray cfs sessions update describe
        !read   gh api list
        read    gcloud --project p run services list
        read    openstack server show web
        read    cray hsm state components describe x1 --format json
        read    az storage account keys list -n x
    """,
    "long spellings and abbreviations": r"""
        destroy fuser --ki /data
        destroy dmesg --read-c
        destroy rsync -a --del a b
        !read   ethtool --identify eth0
        !read   smartctl --all --test=long /dev/sda
        !read   sed --in-pl p f
        !read   sort --out=f g
        !read   date --se=12:00
        !read   git diff --outp=f
        !read   git branch -C new
        !read   mount --source a --target b
        !read   tar -tf a.tar --to-command=x
        !read   iptables -L --zero
        !read   curl --upload-f x https://example.com
        !read   journalctl --rot
        read    journalctl --cursor x -n 5 -b -1
        read    iptables -t nat -nvL
        read    smartctl --health -d sat /dev/sda
    """,
    "an expansion where an option could stand": r"""
        !read   find /data $ACTION
        !read   find /data -name $X
        !read   find /data {-delete,-print}
        !read   curl $FLAGS https://example.com
        !read   curl "$flag" https://example.com
        !read   curl -H "${headers[@]}" https://example.com
        !read   curl -X "$METHOD" https://example.com
        !read   sed -n p "$@"
        !read   sed -n$more p f
        !read   sort $(cat options) f
        !read   git log $RANGE
        !read   kubectl $OPTIONS get pods
        !read   kubectl -n "${more[@]}" get pods
        !read   ceph health $WHAT
        !read   ls | xargs sed -n p
        !read   ls | xargs git branch
        read    kubectl -n $NAMESPACE logs $POD $MORE
        read    curl -u $user:$password "https://$HOST/health"
        read    curl -s "$URL"
        read    find "$DIR/logs" -name "$X" -exec sed -n p {} \;
        read    sed -n p -- "$FILE"
        read    ls | xargs grep x
        read    ssh $HOST uptime
    """,
    "an expansion in code": r"""
        !read   eval "echo $X"
        !read   ssh db1 "ls $DIR"
        !read   sed "s/a/$B/" f
        !read   awk "{ print $N }" f
        !read   psql -c "select $X"
        !read   ls | xargs -I% sh -c 'cat %'
        !read   echo "${X@P}"
        !read   test -v 'a[$(x)]'
        read    ssh db1 'ls $HOME'
        read    awk -v n="$N" '{ print $n }' "$FILE"
    """,
    "small languages": r"""
        !read   awk '/"/ { print > "f" } /"/' f
        !read   awk '{ "date" | getline d }'
        !read   psql -c 'select pg_reload_conf()'
        !read   psql -c 'select 1; vacuum'
        !read   psql -c 'select 1' -c 'create table t ()'
        !read   psql -c 'select * into t from u'
        !read   mysql -e 'with a as (select 1) update t set x = 1'
        !read   curl https://example.com/-/reload
        !read   curl 'https://example.com/job?action=deleteAll'
        !read   curl gopher://cache:6379/_ping
        !read   wget -qO- https://example.com/cache/flush
        !read   wget https://example.com/file
        !read   nft list ruleset \; add table t
        !read   vault read aws/creds/admin
        read    awk -F/ '/a|b/ && $2 > 1 { print $1 / 2, "a > b" }'
        read    sudo gitlab-psql -c "select count(*), 'drop x' from pg_stat_activity where state in ('idle');"
        read    psql -h db -c '\dt+'
        read    curl -G https://example.com/api/v1/query --data-urlencode 'query=sum(delete_total)'
        read    redis-cli -h cache CONFIG GET maxmemory
        read    vault kv get -field=user secret/app
    """,
    "text that is fed to a console": r"""
        destroy printf 'DELETE FROM t;\n' | sudo -u postgres psql
        destroy echo 'db.t.drop()' | ssh db1 mongosh
        destroy echo 'truncate t' | tee log | kubectl exec -i db -- mysql
        destroy redis-cli <<< 'del key'
        destroy echo flush_all | nc cache 11211
        destroy echo 'rm -r x' | ssh db1
        destroy echo FLUSHDB > /dev/tcp/cache/6379
        !read   cat commands | openssl s_client -connect cache:6379
        !read   openssl s_client -connect cache:6379 < commands
        read    echo | openssl s_client -connect web:443 | openssl x509 -noout -dates
        read    openssl s_client -connect web:443 </dev/null
    """,
    "wrappers": r"""
        destroy flock -w 5 /tmp/lock --command 'rm x'
        destroy su -l app --command='rm x'
        destroy runuser --user app -- rm x
        destroy sg adm -c 'rm x'
        destroy env -S 'rm x'
        destroy timeout --sig KILL 5 rm x
        destroy sudo --novel x dropdb app
        destroy systemd-run --unit x -p A=1 dropdb app
        destroy ip netns exec blue pkill x
        destroy unheard-of dropdb app
        destroy tmux new -d 'dropdb app'
        destroy docker run --memory 1g image rm x
        !read   sudo --novel ls
        !read   ssh -o ProxyCommand=x db1 ls
        !read   su -s /usr/bin/perl -c ls
        !read   jobs -x touch f
        read    bundle exec knife ssh -C 1 'roles:web' 'sudo gitlab-ctl status'
        read    gds aws staging -- kubectl get pods
        read    oc rsh -n storage tools ceph -s
        read    taskset -c 0 nice -5 ls
    """,
    "what changes later commands": r"""
        !read   export PATH="$PWD/bin:$PATH"
        !read   PATH+=:.
        !read   export "LD_LIBRARY_PATH=."
        !read   declare -x BASH_ENV=x
        !read   IFS=/
        !read   read PATH
        !read   printf -v PATH .
        !read   for PATH in .; do ls; done
        !read   unset PATH
        !read   export $(cat .env)
        !read   declare -n other=PATH
        !read   export ENV=./setup
        !read   sudo GIT_PAGER=x git log
        !read   alias ls=pwd
        !read   hash -p ./x ls
        read    export ENV=production GIT_REPO=x AWS_PAGER=""
        read    while IFS=, read -r a b; do echo "$a"; done < f
    """,
    "destruction in other words": r"""
        destroy kubectl scale deploy/web --replicas 0
        destroy gh api --method=DELETE repos/a/b
        destroy wget --method DELETE https://example.com/x
        destroy pg_restore -c -d app dump
        destroy mytool --drop-existing
        change  kubectl scale --replicas 2 deploy/web
        change  pg_restore -Fc -d app dump
    """,
}
CASES = [
    pytest.param(*row.split(None, 1), id=row.strip()) for rows in KINDS.values() for row in rows.strip().split("\n")
]


@pytest.mark.parametrize(("expected", "text"), CASES)
def test_rating(expected, text):
    assert analyse(text)[-1].risk in (("change", "destroy") if expected == "!read" else (expected,))


def test_an_alias_lends_its_risk_to_the_name():
    assert [each.risk for each in analyse("alias ls='rm -r'\nls x")] == ["destroy", "destroy"]


def test_a_users_pattern_is_held_to_the_same_doubts():
    risks = Risks({"read": ["tool status", "tool list -q", "tool * --dry-run"], "destroy": ["tool status --fix"]})
    reads = ["tool status -v", "tool --env=prod status", "tool -q list", "tool deploy --dry-run"]
    others = ["tool --env status deploy", "tool status $FLAGS", "tool status --fi", "tool deploy --dry-run=false"]
    assert [text for text in reads + others if analyse(text, risks=risks)[0].risk == "read"] == reads


@pytest.mark.parametrize(
    "text",
    [
        "docker run -it --cpus 2 -m 1g rockylinux:9",
        "podman run -it --novel x image bash",
        "docker run -it --entrypoint sh image",
        "docker --log-level warn compose -p app exec --index 2 db sh",
        "kubectl --as-group ops exec -it --pod-running-timeout 1m pod -- bash",
        "oc rsh --shell /bin/bash pod",
        "ssh -Ap 22 -tl admin db1",
        "autossh -M 0 db1",
        "sudo -D /srv --user app --login",
        "su --shell /bin/bash - app",
        "runuser -u app bash",
        "nsenter --target 1 --mount -n bash",
        "chroot --userspec a:b /host",
        "ip netns exec blue bash",
        "gcloud --project p beta compute ssh vm",
        "aws --profile p ssm start-session --target i-1",
        "az container exec -g g -n n --exec-command /bin/sh",
        "lxc exec box bash",
        "cephadm shell",
        "heroku run -a app bash",
        "heroku run bash",
        "heroku run bash --app shop",
    ],
)
def test_an_opener_is_found_past_its_options(text):
    assert analyse(text)[0].opens_shell


def test_opening_a_shell_is_as_harmless_as_its_opener():
    texts = ["ssh db1", "oc rsh pod", "oc debug node/a", "docker run -it ubuntu", "x=$(ssh db1)"]
    assert [analyse(text)[0].risk for text in texts] == ["read", "read", "change", "change", "change"]
