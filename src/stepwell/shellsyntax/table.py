"""What is known about programs, in the notation of `patterns`. The most detailed match wins, then the gravest."""

READ = """
:|true|false|test|[|echo|printf|pwd|cd|pushd|popd|dirs|sleep|wait|exit|logout|return|break|continue|shift|read
export|declare|typeset|readonly|local|unset|set|shopt|let|mapfile|readarray|getopts|type|which|whereis|hash|help|jobs
cat|tac|zcat|bzcat|xzcat|zless|head|tail|less|more|nl|wc|cut|tr|paste|join|comm|column|fold|fmt|rev|expand|strings
grep|rg|ag|diff|cmp|sort|jq|yq|od|hexdump|base64|base32|md5sum|md5|sha1sum|sha256sum|sha512sum|shasum|cksum|seq|expr|bc
ls|ll|dir|tree|stat|file|find|locate|du|df|readlink|realpath|basename|dirname|getfacl|lsattr|findmnt|mountpoint|lsblk
ps|pgrep|pidof|pstree|top|htop|atop|iotop|iftop|free|uptime|vmstat|iostat|mpstat|pidstat|sar|nproc|vm_stat|lsof|fuser
id|whoami|groups|who|w|last|lastlog|users|tty|uname|arch|printenv|locale|getent|getconf|lsb_release|sw_vers|cal|man
lscpu|lsmem|lspci|lsusb|lsmod|lshw|lsscsi|lsns|modinfo|dmidecode|blkid|dmesg|journalctl|getenforce|sestatus|sensors
ping|ping6|traceroute|tracepath|mtr|dig|nslookup|host|whois|ss|netstat|pvs|vgs|lvs|pvdisplay|vgdisplay|lvdisplay
numfmt|yes|clear|envsubst|tput|dpkg-query|apt-cache|iptables-save|pg_isready|stern|kubetail|zipinfo|shellcheck|ipcs
hostname|mount|ifconfig|route|arp|history|alias|umask|ulimit|hostnamectl|timedatectl|kubectx|kubens|systemctl|tee $
uniq|xxd|date|ifconfig|ethtool $
uniq|xxd|ifconfig|ethtool * $
date +* $
hostnamectl|timedatectl|resolvectl|networkctl|loginctl status|show|list*
kill -0|-l
fdisk|sfdisk|parted|crontab|unzip|gzip|ipvsadm|ssh-add|ssh-keygen|dpkg -l|--list
dpkg -L|-s|-S|--get-selections|--print-architecture
rpm -q|--query
tar -t|--list
tar tf|tvf|tzf|tzvf|ztf|ztvf
gzip|gunzip -c|--stdout
swapon -s|--show
iptables -L|-S|-nL|-nvL|-vnL|--list
nc|ncat -z|-vz
nginx -t|-T|-v|-V
smartctl -a|-i|-H|-x
nft|ufw list|status
ip a|addr|address|l|link|r|route|n|neigh|neighbor|rule|netns $
ip * show|list|ls|get
ip a|addr|address|r|route s
chronyc tracking|sources|sourcestats|activity
ntpq -p|-np
openssl x509|s_client|verify|version|dgst|rand|base64|crl
systemctl status|show|cat|is-*|list-*|get-default
service * status
service --status-all
mdadm -D|-E|--detail|--examine
conntrack -L|-C|-S
sv|supervisorctl|launchctl|monit status|list|summary
apt|yum|dnf|zypper|apk|brew|snap|pip|npm|gem list|search|show|info|outdated|freeze|ls|repolist
git status|log|show|diff|blame|grep|shortlog|describe|rev-parse|rev-list|ls-files|ls-tree|ls-remote|cat-file|fsck
git count-objects|show-ref|for-each-ref|merge-base|version
git branch|tag|remote|reflog $
git stash|worktree|remote list|show|get-url
git config --get|--list|-l
kubectl get|describe|logs|top|explain|version|api-resources|api-versions|cluster-info|events|diff|wait|whoami|status
kubectl projects|kustomize
kubectl project $
kubectl config view|current-context|get-*
kubectl rollout status|history
kubectl auth can-i|whoami
kubectl adm top|node-logs
helm list|ls|status|get|history|show|search|version|template|lint|env
helm repo list
docker|crictl ps|pods|images|inspect*|logs|stats|top|info|version|history|port|diff|events|imagefsinfo
docker container|image|volume|network|system|compose|service|node|context ls|list|ps|inspect|logs|df|info|config
docker-compose ps|logs|config|top|images|version
etcdctl version|get
etcdctl endpoint|member|alarm health|status|hashkv|list
ceph -s|-w|--status $
ceph status|health|df|versions|version|report|quorum_status
ceph osd|mon|mgr|mds|pg|fs|crash|orch|config tree|df|stat|status|dump|ls|info|perf|ps|get|lspools|dump_stuck
ceph osd pool ls|get|stats|autoscale-status
rbd|rados ls|list|info|status|df|du|lspools
zpool|zfs list|status|get|iostat
virsh list|dominfo|dumpxml|domstate|nodeinfo
terraform show|output|validate|version|providers|graph
terraform state|workspace list|show
az|gcloud|gh|openstack|doctl|knife|argocd|flux|velero ... list|show|describe|status|view|version|list-*|show-*
gcloud config get|get-value
gcloud logging read
gsutil ls|cat|du|stat
aws * describe-*|list-*|ls|get-caller-identity|head-*
knife search
patronictl list|history|show-config
nodetool status|info|ring|tpstats
rabbitmqctl status|cluster_status|list_*
consul members|info|version
vault status|list|read
redis-cli ping|info|get|ttl|type|llen|scard|zcard|dbsize|role|exists|scan|hgetall|INFO|PING|GET|ROLE
"""

CHANGE = """
cp|mv|ln|mkdir|touch|mktemp|chmod|chown|chgrp|tee|install|scp|tar|zip|unzip|gzip|gunzip|vi|vim|nano|emacs|source|.
git add|commit|checkout|switch|clone|fetch|pull|merge|tag
git branch --set-upstream-to|--unset-upstream|--edit-description|-u
git diff|log|show --output
git fsck --lost-found
git grep -O|--open-files-in-pager
git * -c|--exec-path|--upload-pack
kubectl apply|create|label|annotate|edit|cp|config|port-forward|exec|run|debug|rsh
kubectl cluster-info dump --output-directory
az|gcloud|gh|openstack|doctl|knife|argocd|flux|velero ... create|update|set|add|start|edit|run|run-*|deploy|sync|ssh|api
az|gcloud|gh|openstack|doctl|knife|argocd|flux|velero ... patch|merge|close|enable|disable|suspend|resume|reconcile
az|gcloud|gh|openstack|doctl|knife|argocd|flux|velero ... rollback|resize|scale|upgrade|rename|import|upload|set-*|add-*
kubectl kustomize -o|--output
kubectx|kubens -|-u|--unset
helm template --output-dir|--post-renderer
docker|docker-compose ... config -o|--output
terraform providers lock|mirror
ceph health mute|unmute
find -fprint*|-fls
sort|tree|base64|sar|less -o|--output
sort --compress-program
rg --pre
yq -i|--inplace|--in-place|-s|--split-exp
file -C
tar -c|-x|-r|-u|-I|--to-command|--use-compress-program|--checkpoint-action
dpkg -i|--install|--configure
rpm -U|--rebuilddb|--pipe
apt-cache gencaches
ethtool -A|-C|-E|-G|-K|-L|-N|-U|-X|-f|-p|-r|-s|-t|--reset|--change|--negotiate|--set-*
kill -0 -9|-KILL|-TERM
ssh-keygen -t|-R|-p
man -P|--pager|-H
lastlog -C|-S|--clear|--set
sensors -s|--set
blkid -g
atop -w
lshw -dump
dmidecode --dump-bin
date -s|--set $
date * -s|--set
hostname -F|--file|-b
mount -a|--all
history -c|-w|-d|-a
arp -f
dmesg -n|-D|-E
journalctl --rotate|--flush|--sync|--setup-keys|--relinquish-var|--update-catalog|--cursor-file
openssl * -out|-keyout|-CAcreateserial|-writerand|-sess_out|-keylogfile
iptables -A|-I|-R|-Z|-N|-P
nginx -s
smartctl -t|-s|-o|-S
hash -p
"""

DESTROY = """
rm|rmdir|unlink|shred|srm|truncate|dd|wipefs|blkdiscard|mkfs|mke2fs|mkswap|fdisk|sfdisk|sgdisk|gdisk|parted|umount
kill|pkill|killall|skill|reboot|shutdown|halt|poweroff|kexec|swapoff|ifdown|rmmod|userdel|groupdel|deluser|delgroup
lvremove|vgremove|pvremove|lvreduce|dropdb|dropuser|tmpwatch|tmpreaper
init|telinit 0|1|6
find -delete
fuser -k
ss -K|--kill
dmesg -c|-C|--clear|--read-clear
journalctl --vacuum*
crontab -r
iptables -F|-X|-D|--flush|--delete
arp|ssh-add -d|-D
modprobe -r
cp /dev/null
mdadm -f|-r|-S|-C|--fail|--remove|--stop|--create|--zero-superblock
conntrack -F|-D
zfs rollback
sv d|t|k|term|force-*
rsync --delete*|--del|--remove-source-files
tar --remove-files|--delete
dpkg -r|-P
rpm -e
pacman -R
apt|apt-get|yum|dnf|zypper autoremove|autoclean|clean
systemctl try-restart|reload-or-restart|isolate|mask|disable|rescue|emergency|suspend
git clean|rm|restore|filter-branch|filter-repo
git reset --hard
git checkout|switch -f|--force|--
git checkout .
git push -f|--force*|-d|--delete|--mirror|--prune
git push * :*|+*
git branch|tag|update-ref -d|-D|--delete
git stash clear
git reflog expire
git gc --prune
kubectl replace|apply --force|--prune
kubectl scale --replicas=0*
kubectl scale * 0 --replicas
kubectl scale * * 0 --replicas
kubectl taint ... *:NoExecute
kubectl rollout undo
kubectl config delete-*
docker|crictl rmi|rmp|stopp
helm rollback|del
terraform apply|taint
etcdctl del|compact|compaction
ceph osd out
ceph mgr|mds fail
consul leave|force-leave
aws s3 rb
ipmitool ... power off|cycle|soft
az|gcloud|gh|openstack|doctl|knife|argocd|flux|velero ... delete|remove|stop|reset|restart|reboot|deallocate|uninstall
"""

# In the name or subcommands of a program that is not in the table, one of these means that it destroys.
DESTROYING_WORDS = """
delete del remove rm destroy purge prune erase wipe drop truncate flush flushall flushdb format mkfs zap nuke
kill terminate stop halt shutdown poweroff reboot restart down drain cordon evict failover switchover reset
uninstall deprovision decommission teardown cleanup clean clear unregister deregister revoke undefine reinit rebuild
quit
"""

TRAITS = {
    "context": """
cd|pushd|popd|source|.|kubectx|kubens|workon|deactivate|newgrp
kubectl config use-context|use|set-context|set
kubectl login|logout|new-project
kubectl project *
gcloud config set|configurations
gcloud|az ... get-credentials|login|activate-service-account
az account set
aws ... update-kubeconfig|configure|login
terraform workspace select|new
docker context use
git checkout|switch
conda|nvm|pyenv|rbenv activate|use|shell
""",
    "endless": """
watch|stern|kubetail
tail -f|-F|--follow
journalctl -f|--follow
dmesg -w|-W|--follow
kubectl|docker|crictl|docker-compose ... logs -f|--follow
kubectl get|events -w|--watch|--watch-only
kubectl port-forward|proxy
docker events
ssh -N
ceph -w
redis-cli monitor
""",
    # These never end unless one of the options is given.
    "counted": """
ping|ping6|tcpdump
""",
    "interactive": """
vi|vim|nvim|nano|emacs|pico|vimdiff|visudo|vipw|sudoedit|htop|atop|iftop|k9s|passwd|telnet|tmux|screen|cfdisk|ncdu
kubectl|systemctl|knife ... edit
kubectl attach
crontab -e
virsh|virtctl console
git rebase|add -i|-p
""",
}

# Each opens a prompt of its own, unless it is fed, or is given work by one of the options.
CONSOLES = {
    "mysql": "-e --execute --version",
    "mariadb": "-e --execute --version",
    "psql": "-c -f -l --command --file --list --version",
    "mongo": "--eval --version",
    "mongosh": "--eval --version",
    "cqlsh": "-e -f",
    "sftp": "-b",
    "top": "-b -l",
}
BARE_CONSOLES = "python node irb pry ipython redis-cli ftp gdb"  # only with no operand

# They act on a cluster or an account from wherever they are run, so that is seldom another machine.
CLIENTS = """
kubectl helm kustomize virtctl istioctl argocd flux velero stern kubectx kubens eksctl terraform terragrunt pulumi
az aws aws-vault gcloud gsutil bq doctl gh glab knife ansible ansible-playbook ssh scp pdsh clush pssh vagrant
"""
# They act on the machine that runs them.
HOST_TOOLS = """
sudo su systemctl service sv journalctl dmesg df du free top htop iostat vmstat iotop ps pgrep pkill kill killall lsof
ss netstat ip ifconfig ethtool iptables nft tcpdump sysctl mount umount lsblk fdisk reboot shutdown chroot crictl uptime
dpkg apt apt-get yum dnf rpm zypper chronyc ntpq timedatectl lvs vgs pvs mdadm smartctl conntrack rm chown ionice
fsck e2fsck xfs_repair xfs_growfs resize2fs growpart lvextend lvcreate vgcreate vgextend pvcreate cryptsetup losetup
useradd usermod groupadd adduser setenforce firewall-cmd nmcli supervisorctl monit logrotate ncdu pg_ctl chef-client
"""
# Only for telling commands from other text.
OTHER_PROGRAMS = """
curl sed awk perl ruby python node deno bun npx yarn pnpm go cargo rustup rustc java mvn gradle make cmake gcc php
composer bundle rake rails poetry uv pipx pytest tox virtualenv dotnet pwsh direnv asdf open xdg-open code jmap jstack
minikube kind k3s kubeadm kubelet skopeo buildah ctr cilium calicoctl linkerd promtool amtool logcli grpcurl nomad
packer puppet salt salt-call mysqldump mysqladmin pg_dump pg_restore pg_basebackup createdb sqlite3
mongodump mongorestore patronictl pgbouncer rabbitmqctl nodetool gpg ssh-copy-id ssh-keyscan ssh-agent keytool certbot
chpasswd chattr setfacl restorecon semanage nmap socat sync
logger perf ltrace renice patch split xz zstd bzip2 iconv uuidgen update-alternatives update-ca-certificates
apt-key add-apt-repository ldconfig ldd ifup arping iperf3 tc brctl ovs-vsctl ovs-appctl cephadm radosgw-admin disown
s3cmd rclone restic sops xmllint dos2unix fallocate stress stress-ng ab efibootmgr sinfo squeue scontrol srun sbatch
fab cap crm pcs mailq postqueue postsuper ntpdate ntpstat haproxy sshd wal-g pgbackrest bpftrace tshark
"""
