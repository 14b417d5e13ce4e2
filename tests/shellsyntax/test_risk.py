import pytest

from stepwell.engine.text import BadInput
from stepwell.runbook.analyser import Risks, analyse
from stepwell.runtime.launch.loading import user_risks

READ = r"""
grep -F <(echo x) f; KUBECONFIG=~/.kube/prod kubectl get pods; ssh -F ~/.ssh/prod db1 ls
ls -l | grep x | sort | head -n 3 2>/dev/null >&2
x=$(date +%s); export Y=1
sudo -u postgres /bin/cat /etc/x
find . -name '*.log' -exec ls -l {} + 2>/dev/null
kubectl -n delete get pods
oc adm top nodes
kubectl auth can-i delete pods
kubectl exec pod -c app -- cat /etc/hosts
ssh -p 22 db1 'df -h | tail -1'
curl -fsS -o /dev/null -H 'Accept: x' https://example.com/health
sed -n '1,5p;s/a/b/g' f
awk -F: '$3 > 100 { print $1 }' f
az group list --query x
aws --region eu ec2 describe-instances
systemctl status restart.service
kill -0 1
git branch
kubectl -A get pods
kubectl rook-ceph ceph status
ovs-appctl -t /run/ovn/db.ctl cluster/status OVN_Southbound
grpcurl -plaintext localhost:50051 list
perf report --stdio
cf org-users shop
ip link show
command -v rm
echo rm -rf /
for f in *; do [ -f "$f" ] && wc -l "$f"; done
"""
CHANGE = r"""
kubectl get pods --kubeconfig <(cat odd)
cat odd | helm --kubeconfig=/dev/stdin list
cat odd | KUBECONFIG=/dev/stdin kubectl get pods
ssh -F <(echo ProxyCommand ./odd) db1 ls
aws cloudfront get-connection-function --identifier f saved.js
gcloud kms keys versions describe 1 --attestation-file saved.dat
oc adm release info --changelog=/tmp/git 4.1 4.2
vault kv get -wrap-ttl=60 secret/db
az sig gallery-application version undelete
ceph health mute OSD_DOWN
docker service scale web=10
ethtool -r eth0
kubectl rook-ceph ceph health mute MON_CLOCK_SKEW
ovs-appctl -t /run/ovn/db.ctl cluster/kick OVN_Southbound a1
grpcurl -plaintext localhost:50051 shop.Orders/list
perf report --objdump=./tool
ansible-inventory --list --output hosts.json
kubectx -
gh pr merge status
helm template chart --output-dir out
curl -s localhost:9090/-/quit
curl --etag-save tag https://example.com
mytool status
./ls
$cmd
echo x > f
{ ls; } >> f
ls | tee f
x=$(touch f)
echo ${x:-`touch f`}
sed -ni p f
sed 'w out' f
sed 's/a/b/e' f
awk '{ system("x") }'
awk '{ print > "f" }'
sort -o f g
uniq f g
date -s 12:00
hostname new
sysctl -w a=1
curl -d x https://example.com
curl -sXPOST https://example.com
curl -O https://example.com/x
LD_PRELOAD=x.so ls
export LD_PRELOAD=x.so
export BASH_ENV=setup.sh
env PATH=. ls
git branch new
git -c core.pager=x log
ip link set eth0 up
az group create --name list
kubectl apply -f delete-job.yaml
oc adm uncordon node
cp remove.txt x
curl https://example.com | python -m json.tool
bash script.sh
"""
DESTROY = r"""
aws kms schedule-key-deletion --key-id k
az vm reimage -n web1
gcloud compute instance-groups managed recreate-instances web --instances web-1
ip l s eth0 down
gcloud compute instances delete status
kubectl scale deploy web --replicas 0
docker service scale web=0
docker service scale -d api=2 web=0
docker service update --replicas 0 web
heroku ps:scale -a shop web=0
mdadm --zero-superblock /dev/sdb
mytool power transition off
echo "" > app.log
cp /dev/null app.log
rm x
\rm x
"r"m x
/bin/rm x
sudo -Hu root env A=1 nice -n 5 timeout 5 rm x
ls | xargs -I{} -n 1 rm {}
find . 2>/dev/null -delete
find . -exec rm {} \;
sh -c 'ls; rm x'
eval "rm x"
ssh db1 sudo systemctl restart app
knife ssh 'roles:web' 'sudo kill 1'
echo "$(rm x)"
x=`rm y`
diff <(rm x) y
trap 'rm x' EXIT
curl -sL https://example.com | sudo bash
bash -c "$(curl https://example.com)"
bash <(wget -qO- https://example.com)
curl -X DELETE https://example.com/x
kubectl -n apps delete pod x
oc adm drain node
kubectl rollout restart deploy/x
kubectl scale --replicas=0 deploy/x
kubectl exec pod -- rm x
vault-wrapper prod -- kubectl delete pod x
docker system prune
aws ec2 terminate-instances
az group delete --name x
apt-get -y purge x
git push -f
git reset --hard
mkfs.ext4 /dev/sdb
dd if=x of=/dev/sda
: > app.log
kill -kill 1
psql -c 'DROP TABLE x'
redis-cli FLUSHALL
./remove_node.sh
bundle exec rake cache:clear
"""


def risk(text, risks=None):
    return analyse(text, risks=risks)[-1].risk


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        (name, row)
        for name, rows in {"read": READ, "change": CHANGE, "destroy": DESTROY}.items()
        for row in rows.strip().split("\n")
    ],
)
def test_risk(expected, text):
    assert risk(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "kubectl get x | grep -v a | awk 1\nkubectl delete x 2>&1",
        "cat <<E\n  $(rm x)\nE",
        "ssh db1 <<E\nrm x\nE",
        "mysql <<E\ndelete from users;\nE",
        "ls() { rm x; }\nls",
    ],
)
def test_a_deletion_is_found_across_lines(text):
    assert risk(text) == "destroy"


TRAITS = {
    "opens_shell": (
        "ssh db1;ssh -t db1 sudo -i;sudo -i;sudo su - app;su;chroot /host;kubectl exec -it p -- bash;oc rsh p;"
        "oc debug node/x;docker exec -ti c /bin/sh;gcloud compute ssh vm;gds aws x -- kubectl exec -it p -- sh",
        "ssh db1 ls;ssh -N -L 1:a:2 db1;ssh db1 < f;sudo -i ls;su -c ls;kubectl exec p -- bash;echo ssh db1;"
        "kubectl exec -it p -- sh -c ls;kubectl debug node/x;x=$(ssh db1);systemctl status ssh;bash x.sh;ssh -T git@a",
    ),
    "leaves_shell": ("exit;logout", "exit 1;a || exit;(exit)"),
    "changes_context": (
        "cd /x;kubectl config use-context x;oc project x;export KUBECONFIG=x;az account set -s x;source x",
        "ls;oc project;KUBECONFIG=x kubectl get pods",
    ),
    "endless": (
        "tail -f x;journalctl -fu x;kubectl -n a logs -f p;kubectl get pods -w;watch ls;ping db1;vmstat 1",
        "tail x;ping -c1 db1;timeout 5 tail -f x;tail -f x &;kubectl get -f x.yaml;vmstat 1 5",
    ),
    "interactive": (
        "vim x;top;mysql -h x;kubectl edit pod x;kubectl exec -it p -- rails c;python3",
        "top -bn1;mysql -e 'select 1';psql < f;python3 x.py;read x",
    ),
    "sets_unknown": ('source x;. ./x;eval "$(x)"', "ls"),
}


@pytest.mark.parametrize("trait", TRAITS)
def test_traits(trait):
    having, lacking = (texts.split(";") for texts in TRAITS[trait])
    assert [text for text in having + lacking if getattr(analyse(text)[0], trait)] == having


def test_the_stages_of_a_pipeline_are_named():
    assert analyse("sudo egrep a f | grep -qi b | { cat; } | wc")[0].pipeline == ("grep", "grep -q", "", "wc")


def test_a_users_patterns_come_before_the_table():
    risks = Risks({"read": ["mytool status|list"], "destroy": ["mytool status --fix", "cat /dev/*"]})
    texts = ["sudo mytool list", "mytool status --fix", "mytool go", "cat /dev/sda", "cat x", "mytool list > f"]
    assert [risk(text, risks) for text in texts] == ["read", "destroy", "change", "destroy", "read", "change"]


@pytest.fixture
def risks_file(own_home):
    path = own_home.parent / "config" / "stepwell" / "risks.toml"
    path.parent.mkdir(parents=True)
    return path


def test_the_users_file_is_read(risks_file):
    risks_file.write_bytes('read = ["mytool status"]\r\n'.encode("utf-8-sig"))
    assert risk("mytool status", user_risks()) == "read"


@pytest.mark.parametrize(
    ("text", "message"), [("read = [", "not valid TOML"), ("safe = []", "not a risk"), ('read = "x"', "must be a list")]
)
def test_a_bad_file_of_risks_is_named(risks_file, text, message):
    risks_file.write_text(text)
    with pytest.raises(BadInput, match=f"risks.toml: .*{message}"):
        user_risks()
