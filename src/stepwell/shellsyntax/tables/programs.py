"""What programs are like: which of them open prompts, never end, or act on other machines."""

from typing import NamedTuple

# In the notation of `patterns`.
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
redis-cli|consul monitor
gitlab-ctl tail
aws logs tail --follow
""",
    # These never end unless one of the options is given.
    "counted": """
ping|ping6|tcpdump
""",
    "interactive": """
vi|vim|nvim|nano|emacs|pico|vimdiff|visudo|vipw|sudoedit|htop|atop|iftop|k9s|passwd|telnet|tmux|screen|cfdisk|ncdu
kubectl|systemctl|knife ... edit
kubectl|docker attach
docker start -i|--interactive
conman|minicom|hatop|ghci
ipmitool sol activate
crontab -e
virsh|virtctl console
git rebase|add -i|-p
""",
}


class ConsoleProgram(NamedTuple):
    language: str
    operands: int = 0  # any more are work
    work: str = ""  # the options that give it work; if none is listed, any that the table of options does not know


# Each waits for statements, unless it is fed or given work.
CONSOLES = {
    "psql": ConsoleProgram("sql", 2, "-c -f -l --command --file --list"),
    **dict.fromkeys(("mysql", "mariadb"), ConsoleProgram("sql", 1, "-e --execute")),
    "sqlite3": ConsoleProgram("sql", 1, "-version -help"),
    "cqlsh": ConsoleProgram("sql", 9, "-e -f"),
    "redis-cli": ConsoleProgram("redis"),
    **dict.fromkeys(("mongo", "mongosh"), ConsoleProgram("mongo", 9, "--eval -f --file")),
    **dict.fromkeys(("irb", "pry"), ConsoleProgram("ruby", 0, "-v -e")),
    **dict.fromkeys(("python", "ipython"), ConsoleProgram("python")),
}
FRAMEWORK_CONSOLES = {
    r"^\S*rails (?:c|console)\b(?!:)": "ruby",
    r"^\S*rails (?:db|dbconsole)(?: |$)|(?:manage\.py|django-admin) dbshell$": "sql",
    r"(?:manage\.py|django-admin) shell(?:_plus)?(?: -i \w+| --plain)?$": "python",
}
# Other programs with a prompt of their own: unless they have one of these options, or with none listed, an operand.
PROMPTING = {"sftp": "-b", "top": "-b -l", "node": "", "ftp": "", "gdb": ""}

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
packer puppet salt salt-call mysqldump mysqladmin pg_dump pg_restore pg_basebackup createdb
mongodump mongorestore patronictl pgbouncer rabbitmqctl nodetool gpg ssh-copy-id ssh-keyscan ssh-agent keytool certbot
chpasswd chattr setfacl restorecon semanage nmap socat sync
logger perf ltrace renice patch split xz zstd bzip2 iconv uuidgen update-alternatives update-ca-certificates
apt-key add-apt-repository ldconfig ldd ifup arping iperf3 tc brctl ovs-vsctl ovs-appctl cephadm radosgw-admin disown
s3cmd rclone restic sops xmllint dos2unix fallocate stress stress-ng ab efibootmgr sinfo squeue scontrol srun sbatch
fab cap crm pcs mailq postqueue postsuper ntpdate ntpstat haproxy sshd wal-g pgbackrest bpftrace tshark
"""
