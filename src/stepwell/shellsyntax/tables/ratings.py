"""The risk of commands, in the notation of `patterns`. The most detailed match wins, then the gravest.

A row of READ holds only if each option before its last word is in `options.KNOWN`, and, for a program in
`options.HARMLESS`, only if every option is. A row of the others that names an option always wins over it.
"""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CLOUDS = "az|gcloud|gh|openstack|doctl|knife|argocd|flux|velero"

READ = """
:|true|false|test|[|echo|printf|pwd|cd|pushd|popd|dirs|sleep|wait|exit|logout|return|break|continue|shift|read
export|declare|typeset|readonly|local|unset|set|shopt|let|mapfile|readarray|getopts|type|which|whereis|hash|help|jobs
cat|tac|zcat|bzcat|xzcat|zstdcat|zless|head|tail|less|more|nl|wc|cut|tr|paste|join|comm|column|fold|fmt|rev|expand
grep|rg|ag|diff|cmp|sort|jq|yq|od|hexdump|base64|base32|md5sum|md5|sha1sum|sha256sum|sha512sum|shasum|cksum|seq|expr|bc
ls|ll|dir|tree|stat|file|locate|du|df|readlink|realpath|basename|dirname|getfacl|lsattr|findmnt|mountpoint|lsblk|namei
ps|pgrep|pidof|pstree|top|htop|atop|iotop|iftop|free|uptime|vmstat|iostat|mpstat|pidstat|sar|nproc|vm_stat|lsof|fuser
id|whoami|groups|who|w|last|lastlog|users|tty|uname|arch|printenv|locale|getent|getconf|lsb_release|sw_vers|cal|man
lscpu|lsmem|lspci|lsusb|lsmod|lshw|lsscsi|lsns|modinfo|dmidecode|blkid|dmesg|journalctl|getenforce|sestatus|sensors
ping|ping6|fping|traceroute|tracepath|mtr|dig|nslookup|host|whois|ss|netstat|pvs|vgs|lvs|pvdisplay|vgdisplay|lvdisplay
numfmt|yes|clear|envsubst|tput|dpkg-query|apt-cache|iptables-save|pg_isready|stern|kubetail|zipinfo|shellcheck|ipcs
strings|iconv|xmllint|json_pp|uuidgen|pwgen|pbpaste|dshbak|pmap|pwdx|lslocks|numastat|getsebool|ntpstat|tcpdump|klist
ssh-keyscan|showmount|nfsstat|xfs_info|pg_lsclusters|pg_controldata|mailq|systemd-cgls|systemd-cgtop|ibstat|crm_mon
sinfo|squeue|sacct|qstat|condor_q|condor_status|condor_history|stackprof|rubocop|firewall-cmd
hostname|mount|ifconfig|route|arp|history|alias|umask|ulimit|hostnamectl|timedatectl|kubectx|kubens|systemctl|tee $
uniq|xxd|date|ethtool|efibootmgr|losetup|swapon|pbsnodes $
uniq|xxd|ifconfig|ethtool * $
tee /dev/null|/dev/stderr|/dev/tty $
date +* $
hostnamectl|timedatectl|resolvectl|networkctl|loginctl|coredumpctl status|show|list*|query|info|timesync-status
kill -0|-l
fdisk|sfdisk|parted|crontab|unzip|gzip|ipvsadm|ssh-add|ssh-keygen|dpkg|multipath|pbsnodes -l|--list
ipvsadm|ssh-add -L
ssh-keygen -y|-F|-L
gpg -k|-K|--list-*|--fingerprint|--card-status
keytool -list|-printcert
dpkg -L|-s|-S|--listfiles|--status|--search|--get-selections|--print-architecture
rpm -q|--query
tar -t|--list
tar tf|tvf|tzf|tzvf|tvzf|ztf|ztvf|tjf|tvjf|tJf
gzip|gunzip|bzip2|xz|zstd -c|--stdout|-t
unzip -p|-t
iptables -L|-S|--list|--list-rules
nc|ncat|netcat -z
nginx|sshd -t|-T
nginx|haproxy -v|-V
haproxy -c
smartctl -a|-i|-H|-x|-A|-c|-l|--all|--info|--health|--xall|--attributes|--log|--scan
nvme list|list-subsys|smart-log|error-log|id-ctrl
dmsetup ls|info|status|table|deps
nft|ufw list|status
ip|bridge a|addr|address|l|link|r|ro|route|n|neigh|neighbor|rule|netns|fdb|vlan $
ip|bridge|tc * show|list|ls|get
ip a|addr|address|r|route s|l|sh
wicked ifstatus|show|show-config
nmcli c|con|connection|d|dev|device|general show|status
nmcli c|con|connection|d|dev|device|general $
ovs-vsctl show|list-br|list-ports|list|get|find
ovs-appctl|ovn-appctl cluster/status|status|version|list-commands|memory/show|coverage/show|bond/show $
ovs-appctl|ovn-appctl cluster/status * $
ovs-ofctl show|dump-flows|dump-ports
pdnsutil show-zone|list-zone|list-all-zones|list-keys|list-tsig-keys|check-zone|check-all-zones
grpcurl * list|describe
perf report|list
ovn-nbctl|ovn-sbctl show|list|find
chronyc tracking|sources|sourcestats|activity
ntpq -p
openssl x509|s_client|verify|version|dgst|rand|base64|crl|sha256|md5
openssl req|rsa|pkey -in
systemctl status|show|cat|is-*|list-*|get-default
systemd-analyze blame|critical-chain|time
service * status $
service --status-all $
mdadm -D|-E|-Q|--detail|--examine|--query
conntrack -L|-C|-S|--dump|--count|--stats
sv|supervisorctl|launchctl|monit|crm|pcs|rpm-ostree|gitlab-runner|mst status|list|summary
cloud-init status|query
ipmitool power|chassis status
ipmitool chassis power status
ipmitool lan|fru print
ipmitool mc|bmc|sel|sol|sdr info
ipmitool sel|sdr|sensor|user list|elist|get|type
ipmitool sensor|sdr|fru $
apt|yum|dnf|zypper|apk|brew|snap|pip|npm|gem list|search|show|info|outdated|freeze|ls|repolist|policy
zypper lr|repos|se|pa|packages|locks|ll
apt-mark showhold
go version
mi2 instance get|list
mi2 instance backup|sql-backup|sql-restore list
ansible-inventory --list|--graph
rbenv|pyenv|asdf versions|version|current|which
git status|log|show|diff|blame|grep|shortlog|describe|rev-parse|rev-list|ls-files|ls-tree|ls-remote|cat-file|fsck
git count-objects|show-ref|for-each-ref|merge-base|version
git branch|tag|remote|reflog $
git branch|tag -l|--list
git stash|worktree|remote|reflog list|show|get-url
git submodule status
git config --get|--get-all|--get-regexp|--list|-l
git config *.* $
kubectl get|describe|logs|top|explain|version|api-resources|api-versions|cluster-info|events|diff|wait|whoami|status
kubectl projects|kustomize|options
kubectl project $
kubectl config view|current-context|get-*
kubectl rollout status|history
kubectl auth can-i|whoami
kubectl adm top|node-logs
kubectl adm release info
kubectl adm policy who-can
kubectl hns tree|describe
kubectl rook-ceph health|mons $
kubectl rook-ceph ceph status|health|df|versions $
kubectl rook-ceph rook status|version
kubectl create|apply --dry-run=client|--dry-run=server
virtctl version|guestosinfo|fslist|userlist
kubeadm version
kubeadm certs check-expiration
kubeadm token list
istioctl version|analyze|proxy-status
helm list|ls|status|get|history|show|search|version|template|lint|env
helm repo|plugin|dependency list
argo|argocd|flux|velero|ocm version|get|list|describe|logs|whoami
docker|crictl ps|pods|images|inspect*|logs|stats|statsp|top|info|version|history|port|diff|events|imagefsinfo|search
docker container|image|volume|network|system|compose|service|node|context|manifest|pod ls|list|ps|inspect|logs|df|info
docker compose config|top|images|version
docker-compose ps|ls|logs|config|top|images|version
docker-machine ls|status|ip|inspect
ctr c|containers|i|image|images|t|tasks|ns|namespaces ls|list
skopeo inspect|list-tags
etcdctl version|get
etcdctl endpoint|member|alarm|user|role|snapshot health|status|hashkv|list
ceph -s|-w|--status $
ceph status|df|versions|version|report|quorum_status|fsid|mon_status|progress $
ceph health|df detail $
ceph health $
ceph osd|mon|mgr|mds|pg|fs|crash|orch|config|node|service|auth|balancer|device tree|df|stat|status|dump|ls|info|perf|ps
ceph osd|fs|config|auth get|find|metadata|lspools|ls-tree|versions|utilization|blocked-by|ok-to-stop|show
ceph osd safe-to-destroy
ceph pg dump_stuck|map|ls-by-*
ceph pg * query|list_unfound
ceph crash ls-new
ceph mgr services|versions
ceph log last
ceph osd pool ls|get|get-quota|stats|autoscale-status
ceph osd crush tree|dump|ls
ceph osd crush rule|class ls|dump
ceph orch|mgr|fs device|host|module|volume|upgrade ls|status
ceph tell|daemon * status|version|mon_status|ops|dump_ops_in_flight|dump_historic_ops|dump_blocked_ops
ceph fs subvolume|subvolumegroup ls|info|getpath
ceph nfs cluster|export ls|info|get
odf subvolume|cephfs-snap ls
cephadm ls|logs|version
rbd|rados ls|list|info|status|df|du|lspools|showmapped|children
rbd snap|lock|trash|device ls|list
rbd mirror pool|image status|info
radosgw-admin user|bucket|sync|zone list|info|stats|status|get
zpool|zfs list|status|get|iostat
lfs df|check
virsh list|dominfo|dumpxml|domstate|domstats|domblklist|domiflist|nodeinfo|capabilities|domcapabilities|version
virsh pool-list|pool-info|vol-list|vol-info|net-list|net-info|net-dumpxml|snapshot-list|domifaddr
terraform show|output|validate|version|graph
terraform providers $
terraform state|workspace list|show
az ... list|show|list-*|show-*|get-access-token|get-versions|get-upgrades|get-instance-view|exists
az version
gcloud ... list|describe|list-*|get-iam-policy|get-health|*-serial-port-output|get-server-config|version|info
gcloud run ... list|describe
gcloud config get|get-value
gcloud logging read
gcloud auth ... print-access-token|print-identity-token
gcloud storage ls|cat|du
gh|glab pr|mr|issue|repo|run|release|workflow|auth list|view|status|diff|checks
openstack|doctl|knife|argocd|velero ... list|show|get|describe|logs
knife search|status
gsutil ls|cat|du|stat
gsutil acl|iam|lifecycle|versioning get
bq ls|show|head
aws * describe-*|list-*|ls|get-caller-identity|head-*|wait
aws ec2|iam|ssm|secretsmanager|cloudwatch|logs|route53|cloudfront|lambda|dynamodb|ecr|ce|sqs|sns|acm get-*
aws s3api get-bucket-*|get-object-acl|get-object-lock-configuration|get-object-tagging|get-public-access-block
aws logs tail|filter-log-events
aws dynamodb query|scan
aws configure list|get
cray ... list|describe
craysys metadata get
sat status|showrev|hwinv|hwmatch|firmware|nid2xname|xname2nid|slscheck|k8s
cscli show_nodes|csinfo|fs_info
csi version
iuf list-activities|list-stages
scontrol show|ping
gitlab-ctl|chef-server-ctl|packagecloud-ctl status|tail|service-list|show-config|user-list|org-list
gitlab-rake gitlab:env:info|geo:status|gitlab:geo:check|db:migrate:status $
patronictl list|history|show-config|topology|version
nodetool status|info|ring|tpstats|netstats|compactionstats|describecluster|tablestats
rabbitmqctl|rabbitmq-diagnostics status|cluster_status|list_*
consul members|info|version|monitor
consul catalog services|nodes|datacenters
consul kv get|export
consul operator raft list-peers
vault status|list|version
vault read secret/*|sys/*
vault kv get|list
vault secrets|auth|policy|audit list
vault operator raft list-peers
promtool check|query
amtool alert|silence query
amtool alert|silence $
runme list|ls|print
nomad status|version
nomad job|node|alloc|deployment|server status|inspect|history|logs|members
eksctl|kops get|version
cilium|calicoctl|minikube|kind|talosctl status|version|get
linkerd check|version
cf apps|app|logs|events|routes|services|spaces|orgs|stacks|org|space|org-users|space-users|service|service-key|env
cf service-keys|marketplace|domains|buildpacks|network-policies|security-groups|security-group|tasks|quotas|version
bosh vms|instances|deployments|tasks|releases|stemcells
vagrant status|global-status
rclone ls|lsd|lsl|lsf|size|about|listremotes
restic snapshots|ls|stats
pgbackrest info
wal-g backup-list
mysqladmin status|ping|processlist|version|variables $
gluster volume|peer|pool status|info|list
drbdadm status|role|cstate
btrfs filesystem|subvolume show|df|usage|list
postqueue -p
"""

# The words that `...` passes over on its way to a verb of READ. Any other may be the verb, and what follows it a name.
# az is not here, since it names things only with options.
GROUPS = {
    "gcloud": _words("""
        alpha beta compute container sql iam projects config auth dns pubsub kms secrets functions logging monitoring
        redis storage tasks scheduler builds artifacts services organizations app components application-default
        instances disks snapshots images networks subnets addresses routes routers zones regions operations
        machine-types firewall-rules forwarding-rules backend-services health-checks url-maps target-pools
        ssl-certificates project-info target-https-proxies instance-groups instance-templates managed unmanaged clusters
        node-pools backups databases users service-accounts keys keyrings roles configurations managed-zones record-sets
        topics subscriptions versions sinks logs metrics buckets objects queues jobs triggers repositories docker
        revisions
    """),
    "openstack": _words("""
        server volume image network subnet port router flavor project user role hypervisor stack quota keypair floating
        ip security group rule compute service agent endpoint catalog loadbalancer availability zone aggregate
    """),
    "doctl": _words("compute droplet kubernetes cluster databases apps account volume domain records load-balancer"),
    "knife": _words("node role environment cookbook client user group data bag vault tag"),
    "argocd": _words("app appset proj cluster repo account"),
    "velero": _words("backup restore schedule backup-location snapshot-location"),
    "cray": _words("""
        v1 v2 v3 artifacts bos bss cfs fas hsm ims sls power capmc scsd uas cps hmnfd hbtd buckets sessions
        sessiontemplates sessiontemplatetemplate components options status healthz version versions bootparameters
        bootscript dumpstate hosts configurations sources actions images operations snapshots loader state inventory
        redfishEndpoints ethernetInterfaces componentEndpoints serviceEndpoints discoveryStatus hardware hardwareByFRU
        groups members memberships partitions locks service ready values recipes jobs public-keys deleted
        remote-build-nodes networks search transition cap uais subscriptions query history subrole role
        bmc bios cfg
    """),
}

CHANGE = f"""
cp|mv|ln|mkdir|touch|mktemp|chmod|chown|chgrp|tee|install|scp|tar|zip|unzip|gzip|gunzip|vi|vim|nano|emacs|source|.
git add|commit|checkout|switch|clone|fetch|pull|merge|tag
git diff|log|show|shortlog|blame|rev-list|stash|reflog --output
git fsck --lost-found
git grep -O|--open-files-in-pager
git ls-remote --upload-pack|--exec
git ls-remote *::*
git * -c=*
kubectl apply|create|label|annotate|edit|cp|config|port-forward|exec|run|debug|rsh
kubectl create|apply --dry-run=none|--dry-run=false|--edit
kubectl cluster-info dump --output-directory
kubectl kustomize -o|--output
{CLOUDS} ... create|update|set|add|start|edit|run-*|deploy|sync|ssh|api|patch|merge|close|enable|disable|suspend|resume
{CLOUDS} ... reconcile|rollback|resize|scale|upgrade|rename|import|upload|set-*|add-*|build|invoke|exec|unset
az ... run
helm template --output-dir|--post-renderer|--dependency-update
docker compose config -o|--output|--lock-image-digests
docker-compose config -o|--output|--lock-image-digests
ceph health mute|unmute
ceph|rados -o|--out-file|-i|--in-file
vault kv get */creds/*|*/sts/*
apt -o|--option|-c|--config-file
apt-cache gencaches
nft ... *;*
ovs-vsctl|ovn-nbctl|ovn-sbctl --
aws cloudfront get-function|get-connection-function
aws medialive describe-input-device-thumbnail
gcloud ... describe --attestation-file
kubectl adm release info --changelog|--bugs|--rpmdb-cache
vault ... -wrap-ttl
sar|less -o|--output|--log-file|-O
less +*!*
rg --pre|--hostname-bin
ag --pager
file -C|--compile
atop -w
nfsstat -z|--zero
rpm --queryformat=*%(*|--qf=*%(*
"""

DESTROY = f"""
rm|rmdir|unlink|shred|srm|truncate|dd|wipefs|blkdiscard|mkfs|mke2fs|mkswap|fdisk|sfdisk|sgdisk|gdisk|parted|umount
kill|pkill|killall|skill|reboot|shutdown|halt|poweroff|kexec|swapoff|ifdown|rmmod|userdel|groupdel|deluser|delgroup
lvremove|vgremove|pvremove|lvreduce|dropdb|dropuser|tmpwatch|tmpreaper
init|telinit 0|1|6
fuser -k|--kill
ss -K|--kill
dmesg -c|-C|--clear|--read-clear
journalctl --vacuum*
crontab -r
iptables -F|-X|-D|--flush|--delete|--delete-chain
arp|ssh-add -d|-D|--delete
modprobe -r|--remove
cp /dev/null
mdadm -f|-r|-S|-C|--fail|--remove|--stop|--create|--zero-superblock
conntrack -F|-D|--flush|--delete
zfs rollback
sv d|t|k|term|force-*
rsync --delete*|--del|--remove-source-files
tar --remove-files|--delete
dpkg -r|-P|--remove|--purge
rpm -e|--erase
pacman -R
apt|apt-get|yum|dnf|zypper autoremove|autoclean|clean
systemctl try-restart|reload-or-restart|isolate|mask|disable|rescue|emergency|suspend
git clean|rm|restore|filter-branch|filter-repo|prune
git reset --hard
git checkout|switch -f|--force|--
git checkout .
git push -f|--force*|-d|--delete|--mirror|--prune
git push * :*|+*
git branch|tag|update-ref -d|-D|--delete
git stash clear|drop
git reflog expire
git gc --prune
kubectl replace|apply --force|--prune
kubectl scale --replicas=0
docker service|compose scale ... *=0
docker service update --replicas=0
docker-compose scale ... *=0
heroku ps:scale|dyno:scale|scale ... *=0|*=0:*
kubectl taint ... *:NoExecute
kubectl rollout undo
kubectl config delete-*
docker|crictl rmi|rmp|stopp
helm rollback|del
terraform apply|taint|force-unlock
terraform state push|rm
pg_dropcluster|sg_format|mkdosfs|mkntfs
pg_resetwal|pg_resetxlog|pg_rewind
pg_restore -c|--clean
mongorestore|mongoimport --drop
gh|glab api -X=DELETE|--method=DELETE|-X=delete|--method=delete
ipvsadm -C|-D|--clear
multipath -f|-F
efibootmgr -B|--delete-bootnum
aws s3 sync --delete
gsutil rb
gsutil rsync -d
rclone sync|move
etcdctl|consul|nomad snapshot restore
etcdctl del|compact|compaction
ceph osd out|down|lost
ceph mgr|mds fail
consul leave|force-leave
aws s3 rb
aws ec2|kms release-address|schedule-key-deletion
az ... redeploy
gcloud ... recreate-instances
ipmitool ... power off|cycle|soft|reset
cray ... delete|deleteall
cray power transition *off|*restart|init
{CLOUDS} ... delete|remove|stop|reset|restart|reboot|deallocate|uninstall|purge|failover|rebuild|reimage|terminate
"""

# In the name or subcommands of a program that is not in the table, one of these means that it destroys.
DESTROYING_WORDS = _words("""
    delete del remove rm destroy purge prune erase wipe drop truncate flush flushall flushdb format mkfs zap nuke kill
    terminate stop halt shutdown poweroff reboot restart down drain cordon evict failover switchover reset uninstall
    deprovision decommission teardown cleanup clean clear unregister deregister revoke undefine reinit rebuild quit
    quitquitquit expunge
""")
# In the path of a GET request, one of these means that it may act all the same.
ACTING_WORDS = _words("""
    reload refresh start enable disable pause resume set create add update trigger run exec execute build deploy rotate
    promote invalidate expire logout cancel abort retry rollback migrate reindex compact gc send toggle
""")

# They only print when `--help` ends their subcommands.
HELP_FOR_SUBCOMMANDS = _words("kubectl helm virtctl etcdctl az gcloud gh cray sat velero argocd flux kubeadm crictl")
# They only print when `--help` or `--version` is their one argument.
HELP_ALONE = _words("""
    git docker docker-compose aws terraform python ruby node npm yarn pip bundle java make gcc curl wget jq yq sed awk
    tar psql mysql redis-cli ceph ansible knife consul vault gpg rsync systemctl journalctl patronictl canu gds runme
    brew
""")
