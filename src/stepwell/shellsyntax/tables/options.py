"""The options of programs, as their own help gives them.

A key is a program, perhaps with subcommands, and `a|b` is either. A subcommand's options add to those before it.
`-[abc]` is three letters. An option that ends in `=` takes a value, one that ends in `?` only a value attached to it.
`-<n>` is any number.
"""

COMPOSE = """-[fp]= --file= --project-name= --project-directory= --profile= --env-file= --ansi= --parallel= --progress=
    --all-resources --compatibility --dry-run --verbose --no-ansi --log-level="""
CONTAINER_EXEC = """-[ditT] -[euw]= --detach --interactive --tty --no-tty --no-TTY --privileged --env= --env-file=
    --user= --workdir= --detach-keys= --index= --latest"""
CONTAINER_RUN = f"""{CONTAINER_EXEC} -[Pq] -[achlmpv]= --rm --init --read-only --quiet --publish-all --sig-proxy --build
    --no-healthcheck --oom-kill-disable --no-deps --service-ports --use-aliases --remove-orphans --quiet-pull --replace
    --add-host= --annotation= --attach= --cap-add= --cap-drop= --cgroup-parent= --cgroupns= --cidfile= --cpus= --device=
    --cpu-period= --cpu-quota= --cpu-shares= --cpuset-cpus= --cpuset-mems= --dns= --dns-option= --dns-search= --gpus=
    --domainname= --entrypoint= --expose= --group-add= --hostname= --ip= --ip6= --ipc= --label= --label-file= --link=
    --log-driver= --log-opt= --mac-address= --memory= --memory-reservation= --memory-swap= --mount= --name= --net=
    --network= --network-alias= --pid= --pids-limit= --platform= --publish= --pull= --restart= --runtime=
    --security-opt= --shm-size= --stop-signal= --stop-timeout= --sysctl= --tmpfs= --ulimit= --userns= --uts= --volume=
    --volumes-from="""
SU = """- -[flmpP] -[cgGsw]= --login --preserve-environment --fast --pty --command= --session-command= --shell= --group=
    --supp-group= --whitelist-environment="""

# Those that may stand before a subcommand, or before the command that a wrapper runs. After any other, it is not sure
# which word that is.
KNOWN = {
    "kubectl|virtctl|velero|flux": """-[nsvolcf]= -A --namespace= --context= --cluster= --kubeconfig= --user= --server=
        --v= --as= --as-group= --as-uid= --token= --request-timeout= --cache-dir= --certificate-authority= --username=
        --client-certificate= --client-key= --tls-server-name= --password= --insecure-skip-tls-verify --loglevel=
        --match-server-version --disable-compression --warnings-as-errors --output= --selector= --container=
        --filename=
        --sort-by=""",
    "kubectl exec|rsh|attach": "-[itqT] --stdin --tty --no-tty --quiet --pod-running-timeout= --shell=",
    "kubectl debug|run|node-shell": """-[itqT] --stdin --tty --no-tty --quiet --rm --attach --command --privileged
        --image= --image-pull-policy= --env= --profile= --target= --copy-to= --custom= --set-image= --share-processes
        --restart= --overrides= --labels= --port= --to-namespace= --as-root --as-user= --node-name=
        --pod-running-timeout=""",
    "kubectl scale": "--replicas= --current-replicas= --timeout=",
    "docker": """-[Hcl]= -D --host= --context= --config= --log-level= --debug --tls --tlsverify --tlscacert= --tlscert=
        --tlskey= --namespace= --remote --connection= --url=""",
    "docker service": "-[dq] --detach --quiet --replicas=",
    "heroku": "-[ars]= -x --app= --remote= --size= --type= --env= --exit-code --no-tty --no-notify",
    "crictl": "-[rict]= -D --runtime-endpoint= --image-endpoint= --config= --timeout= --debug",
    "ctr": "-[an]= --address= --namespace= --debug",
    "docker-compose": COMPOSE,
    "docker compose": COMPOSE,
    "docker|docker-compose|crictl exec": CONTAINER_EXEC,
    "docker compose|container exec": CONTAINER_EXEC,
    "docker|docker-compose run": CONTAINER_RUN,
    "docker compose|container run": CONTAINER_RUN,
    "helm": """-n= --namespace= --kube-context= --kubeconfig= --kube-apiserver= --kube-as-user= --kube-as-group= --debug
        --kube-ca-file= --kube-token= --kube-insecure-skip-tls-verify --registry-config= --repository-config=""",
    "git": "-C= -P --git-dir= --work-tree= --no-pager --bare --no-optional-locks -c=",
    "gh|glab": "-[RX]= --repo= --method=",
    "aws": """--profile= --region= --output= --endpoint-url= --query= --color= --ca-bundle= --debug --no-verify-ssl
        --no-paginate --no-cli-pager --no-sign-request --cli-read-timeout= --cli-connect-timeout=""",
    "aws ecs execute-command": "--cluster= --task= --container= --command= --interactive",
    "gcloud": """-q --quiet --project= --account= --configuration= --format= --verbosity= --billing-project= --zone=
        --region= --impersonate-service-account= --command=""",
    "az": "-[ogn]= --output= --query= --subscription= --resource-group= --name= --debug --verbose --only-show-errors",
    "openstack": "--os-cloud= --os-region-name= --os-project-name= --insecure --debug",
    "gsutil": "-[mq] -u=",
    "bq": "--project_id= --location= --format=",
    "terraform": "-chdir?",
    "knife": "-[cEF]= -V --config= --environment= --format= --profile=",
    "knife ssh": """-[aCGipPx]= -[Amet] --attribute= --concurrency= --ssh-gateway= --ssh-identity-file= --ssh-port=
        --ssh-user= --forward-agent --manual-list --exit-on-error --no-host-key-verify""",
    "systemctl": """-[HMtpPnos]= -[alqr] --host= --machine= --type= --property= --state= --lines= --output= --user
        --system --all --full --failed --quiet --no-pager --no-legend --plain --value --reverse --no-ask-password""",
    "hostnamectl|timedatectl|resolvectl|networkctl|loginctl|coredumpctl": "--no-pager --no-legend --static",
    "etcdctl": """-w= --endpoints= --cacert= --cert= --key= --write-out= --user= --password= --command-timeout= --debug
        --dial-timeout= --hex --insecure-skip-tls-verify --insecure-transport --cluster""",
    "redis-cli": """-[hpansuri]= -c --user= --pass= --tls --cacert= --cert= --key= --sni= --insecure --raw --no-raw
        --csv --json --no-auth-warning""",
    "ceph|rbd|rados|radosgw-admin": """-[cnkmfp]= --conf= --cluster= --name= --id= --user= --keyring= --format= --pool=
        --connect-timeout=""",
    "cephadm": "--image= --docker --verbose",
    "ip": """-[46odsrjpc] -[nf]= -br -brief -json -pretty -color -details -stats -statistics -oneline -family=
        -netns=""",
    "bridge|tc": "-[sdjp]",
    "ipmitool": "-[IHUPpLCfRNAbBtTkyl]= -[Evca]",
    "virsh": "-c= -[qr] --connect= --readonly --quiet",
    "patronictl": "-[cd]= -k --config-file= --dcs-url= --insecure",
    "supervisorctl": "-[csup]=",
    "nodetool": "-[hpu]= -pw= --host= --port=",
    "rabbitmqctl|rabbitmq-diagnostics": "-[np]= -[qs] --node= --vhost= --quiet --silent",
    "chronyc": "-[nNc46] -h=",
    "ovs-appctl|ovn-appctl": "-[tT]= --target= --timeout=",
    "grpcurl": "-plaintext -insecure -cacert= -cert= -key= -H=",
    "ovs-vsctl": "--columns= --format= --bare --no-heading",
    "nmcli": "-[tp] -[fg]= --terse --fields=",
    "nft": "-[anjsy] --handle --numeric --json",
    "apt|yum|dnf|zypper": "-[qy] --quiet --showduplicates --no-refresh --non-interactive",
    "amtool": "-o= --output= --alertmanager.url=",
    "sat": "--loglevel= --username= --tenant-name=",
    "vault": "-field= -format= -mount= -address= -namespace= -version= -tls-skip-verify",
    "pg_restore": "-[dfFhIjLnNpPStTU]=",
    "xxd": "-[lscgo]= -[prbiu]",
    # Wrappers.
    "sudo|doas": """-[ABbEeHiKklnPSsv] -[CDghpRrtTUu]= --askpass --background --bell --preserve-env --edit --set-home
        --login --list --non-interactive --preserve-groups --stdin --shell --validate --reset-timestamp --close-from=
        --chdir= --group= --host= --prompt= --chroot= --role= --type= --command-timeout= --other-user= --user=""",
    "su": SU,
    "runuser": f"{SU} -u= --user=",
    "pkexec|run0": "-[ugD]= --user= --group= --chdir= --keep-cwd",
    "sg": "- -c=",
    "ssh|autossh": "-[1246AaCfGgKkMNnqsTtVvXxYy] -[BbcDEeFIiJLlmOoPpQRSWw]=",
    "autossh": "-M=",
    "mosh": "-[p]= -[46an] --port= --ssh= --server= --predict=",
    "sh|bash|zsh|dash|ash|ksh": """-[abcefhiklmnprstuvxBCEHPT] -[oO]= - --login --norc --noprofile --noediting --posix
        --verbose --version --help --rcfile= --init-file=""",
    "env": "- -[i0v] -[uCS]= --ignore-environment --null --unset= --chdir= --split-string=",
    "command": "-[pvV]",
    "exec": "-[cl] -a=",
    "time": "-[pv] -f= --portability --verbose --format=",
    "nice": "-n= --adjustment= -<n>",
    "ionice": "-[cn]= -t --class= --classdata= --ignore",
    "taskset": "-[ac] --cpu-list",
    "chrt": "-[bfior]",
    "stdbuf": "-[ioe]= --input= --output= --error=",
    "timeout": "-[ks]= -v --kill-after= --signal= --preserve-status --foreground --verbose",
    "setsid": "-[cfw] --ctty --fork --wait",
    "sshpass": "-[pfdP]= -[ev]",
    "xargs": """-[adEILnPs]= -[eil]? -[0oprtx] --arg-file= --delimiter= --max-args= --max-procs= --max-chars= --replace?
        --max-lines? --eof? --null --open-tty --interactive --no-run-if-empty --verbose --exit""",
    "watch": """-[nq]= -d? -[bcegptwx] --interval= --equexit= --differences? --beep --color --errexit --chgexit
        --precise --no-title --no-wrap --exec""",
    "parallel": "-[jnNP]= -[k0] --jobs= --keep-order",
    "flock": """-[wEc]= -[sxeunoF] --timeout= --wait= --conflict-exit-code= --command= --shared --exclusive --unlock
        --nonblock --close --no-fork --verbose""",
    "strace|ltrace": "-[eopsu]= -[cfrtTvy]",
    "chpst": "-[ueU/]= -[vP]",
    "chroot": "--userspec= --groups= --skip-chdir",
    "nsenter": """-[tSGW]= -[muinpCUTrw]? -[aFZ] --target= --setuid= --setgid= --all --mount --uts --ipc --net --pid
        --cgroup --user --time --root --wd --no-fork --preserve-credentials""",
    "unshare": """-[RwSG]= -[muinpUCTfrc] --root= --wd= --setuid= --setgid= --propagation= --map-user= --map-group=
        --mount --uts --ipc --net --pid --user --cgroup --time --fork --map-root-user --map-current-user
        --mount-proc""",
    "setpriv": "--reuid= --regid= --groups= --clear-groups --init-groups --keep-groups --reset-env",
    "systemd-run": """-[upEHM]= -[tPSqdG] --unit= --property= --setenv= --uid= --gid= --slice= --working-directory=
        --pty --description= --on-active= --on-calendar= --pipe --shell --scope --user --wait --quiet --collect""",
    "systemd-nspawn": "-[DiMu]= -q --directory= --image= --machine= --user= --bind=",
    "pdsh": "-[wxlfgRtu]= -[abSN]",
    "clush": "-[wxlfgtu]= -[abBLNqS]",
    "pssh|parallel-ssh": "-[hHlpt]= -[iPA]",
    "ansible": "-[aimuefl]= -[bkKov] --args= --inventory= --module-name= --user= --extra-vars= --limit= --become",
    "aws-vault": "-[dt]= -n --duration= --mfa-token= --region= --no-session",
    "tsh|minikube|docker-machine ssh": "-[lnpiLJo]= -[tA] --login= --node= --profile= --cluster= --proxy=",
    "trap": "-[lp]",
}

# Each of these has options that change things, so it reads only when every option given is listed here.
HARMLESS = {
    "curl": """-[sSkLfiIvgGnN46#Z0q] -[HuUAexEbmrwXoDdzYyC]= --silent --show-error --insecure --location --fail
        --include --fail-with-body --fail-early --head --verbose --globoff --get --netrc --netrc-optional --no-buffer
        --compressed --ipv4 --ipv6 --http1.0 --http1.1 --http2 --http3 --tlsv1 --tlsv1.0 --tlsv1.1 --tlsv1.2 --tlsv1.3
        --tls-max= --raw --no-progress-meter --progress-bar --path-as-is --basic --digest --negotiate --ntlm --anyauth
        --location-trusted --header= --user= --user-agent= --referer= --proxy= --proxy-user= --noproxy= --socks5=
        --socks5-hostname= --url= --cacert= --capath= --cert= --cert-type= --key= --ciphers= --cookie= --max-time=
        --connect-timeout= --range= --retry= --retry-delay= --retry-max-time= --retry-connrefused --retry-all-errors
        --resolve= --connect-to= --version --interface= --unix-socket= --max-redirs= --limit-rate= --write-out=
        --request= --output= --dump-header= --proto= --oauth2-bearer= --aws-sigv4= --netrc-file= --url-query= --data=
        --data-urlencode= --data-raw= --data-binary=""",
    "wget": """-[qSv46] -nv -[OTtU]= --quiet --no-verbose --server-response --spider --no-check-certificate --no-proxy
        --output-document= --timeout= --tries= --header= --user= --password= --user-agent= --ca-certificate=""",
    "sed": "-[nErszu] -e= --quiet --silent --regexp-extended --separate --null-data --unbuffered --posix --expression=",
    "awk": "-[Fv]= --field-separator= --assign=",
    "sort": """-[bdfgiMhnRrVcCmsuz] -[ktST]= --key= --field-separator= --buffer-size= --parallel= --sort= --reverse
        --unique --numeric-sort --human-numeric-sort --general-numeric-sort --version-sort --ignore-case --stable
        --check""",
    "uniq": "-[cdDiuz] -[fsw]= --count --repeated --unique --ignore-case --skip-fields= --skip-chars= --check-chars=",
    "yq": """-[CeMNnPrVjyYcS0] -[Iopd]= --colors --no-colors --exit-status --no-doc --null-input --prettyPrint --tojson
        --unwrapScalar --indent= --output-format= --input-format= --version --raw-output""",
    "base64|base32": "-[dDi] -w= --decode --wrap= --ignore-garbage",
    "tree": "-[adlfxqNQpugshDFvtcUriASnCXJ] -[LPI]= --du --si --dirsfirst --noreport --prune --filelimit= --charset=",
    "date": """-[uRj] -I? -[drfv]= --utc --universal --date= --reference= --file= --iso-8601 --rfc-3339= --rfc-email""",
    "hostname": "-[aAdfiIsy] --alias --all-fqdns --domain --fqdn --long --ip-address --all-ip-addresses --short",
    "mount": "-[lv] -t= --types=",
    "swapon": "-s --summary --show --noheadings --bytes",
    "losetup": "-[alJ] --all --list --json",
    "blkid": "-[osLUt]= -[pi] --output= --label= --uuid= --match-tag=",
    "fuser": "-[acmMuv46] -n= --all --mount --user --verbose --namespace=",
    "ss": """-[nralometpTisbEZz460MSudwxHO] -[fAN]= --numeric --resolve --all --listening --options --extended --memory
        --processes --info --summary --ipv4 --ipv6 --tcp --udp --raw --unix --no-header --oneline --family= --query=""",
    "dmesg": """-[HJkLPprSuwWxdeTt] -[Ffls]= --human --json --kernel --color --nopager --raw --userspace --follow
        --ctime --follow-new --decode --show-delta --reltime --notime --facility= --level= --time-format= --since=
        --until=""",
    "journalctl": """-[mkrxafqelN] -[bn]? -<n> -[MDSUcutpgoF]= --system --user --merge --dmesg --reverse --catalog --all
        --follow --quiet --pager-end --no-pager --full --no-full --no-tail --no-hostname --utc --boot --lines
        --list-boots --disk-usage --verify --header --fields --show-cursor --case-sensitive --machine= --directory=
        --file= --since= --until= --cursor= --after-cursor= --unit= --user-unit= --identifier= --priority= --facility=
        --grep= --output= --output-fields= --field= --namespace=""",
    "smartctl": """-[iaxHcAj] -[gqdTlfn]= --info --all --xall --health --capabilities --attributes --scan --json --get=
        --device= --tolerance= --log= --format= --nocheck= --quietmode=""",
    "ethtool": """-[acgikPSTlmxnuI] --show-pause --show-coalesce --show-ring --driver --show-features --show-offload
        --json --show-permaddr --statistics --phy-statistics --show-time-stamping --show-channels --module-info
        --show-fec --show-priv-flags --show-eee""",
    "mdadm": "-[DEQYsvb] --detail --examine --query --export --scan --verbose --brief",
    "multipath": "-l -v=",
    "efibootmgr": "-v --verbose",
    "dmidecode": "-[qu] -[stH]= --quiet --string= --type= --handle=",
    "lshw": "-C= -c= -class= -short -businfo -json -xml -html -quiet -sanitize -numeric",
    "sensors": "-[Afuj]",
    "lastlog": "-[btu]= --before= --time= --user=",
    "fdisk|sfdisk|parted": "-[lu] --list",
    "iptables": "-[LSvnxw46] -t= --list --list-rules --verbose --numeric --exact --wait --line-numbers --table=",
    "iptables-save": "-c -t= --counters --table=",
    "ipvsadm": "-[lLnc] --list --numeric --stats --rate --connection",
    "conntrack": "-[LCS] -[opfsd]= --dump --count --stats --output= --proto= --src= --dst= --sport= --dport= --state=",
    "arp": "-[anve] -i= --numeric",
    "route": "-[nveC46] -A=",
    "ifconfig": "-[asv]",
    "tcpdump": "-[AdDefKlnNpqStuvxX#] -[BcirsQTy]= --interface= --list-interfaces --number --immediate-mode",
    "nc|ncat|netcat": "-[zvun46] -[wG]=",
    "ntpq": "-[pn46w]",
    "nginx": "-[tTvVq] -c=",
    "sshd": "-[tT] -f=",
    "haproxy": "-[cvVq] -f=",
    "kill": "-0 -l -L",
    "crontab": "-l -u=",
    "ssh-add": "-[lL] -E=",
    "ssh-keygen": "-[lyvL] -[fEF]=",
    "gpg": """-[kK] --list-keys --list-secret-keys --list-sigs --fingerprint --card-status --with-colons --with-keygrip
        --keyid-format=""",
    "keytool": "-list -printcert -v -rfc -keystore= -storepass= -storetype= -alias= -file= -cacerts",
    "dpkg": "-[lLsS] --list --listfiles --status --search --get-selections --print-architecture",
    "rpm": """-[qailfpRcdV] --query --all --info --list --file --package --requires --provides --whatprovides --last
        --whatrequires --changelog --scripts --queryformat= --qf=""",
    "tar": "-[tvzjJ] -f= --list --verbose --gzip --bzip2 --xz --zstd --file= --wildcards",
    "unzip": "-[lpqtv]",
    "gzip|gunzip|bzip2|xz|zstd": "-[cdfltqv] -<n> --stdout --decompress --list --test",
    "openssl x509|crl|req|verify|rsa|pkey|dgst|base64|rand|version|sha256|md5": """-in= -inform= -outform= -noout -text
        -dates -enddate -startdate -subject -issuer -serial -fingerprint -modulus -pubkey -pubout -pubin -check -hash
        -checkend= -ext= -purpose -nameopt= -certopt= -CAfile= -CApath= -untrusted= -verbose -sha1 -sha256 -sha512 -md5
        -hex -base64 -binary -[adA]""",
    "openssl s_client": """-connect= -servername= -showcerts -starttls= -CAfile= -CApath= -cert= -key= -verify= -brief
        -quiet -status -tls1_2 -tls1_3 -cipher= -alpn= -proxy= -host= -port= -nameopt= -verify_return_error -[46]""",
    "psql": """-[cdhpUFP]= -[lXAqtxwWHeE] --command= --dbname= --host= --port= --username= --field-separator= --pset=
        --list --no-psqlrc --no-align --quiet --tuples-only --expanded --no-password --password --csv
        -n -v= --set= --no-readline""",
    "mysql|mariadb": """-[hPuDSe]= -p? -[BNstEv] --host= --port= --user= --password --database= --socket= --execute=
        --batch --skip-column-names --silent --table --vertical -A --no-auto-rehash --no-defaults --defaults-file=
        --defaults-extra-file= --login-path= --protocol= --default-character-set= --ssl --skip-ssl --ssl-ca= --ssl-mode=
        --connect-timeout= --safe-updates --skip-reconnect""",
    "sqlite3": "-readonly -header -noheader -column -box -table -csv -json -line -list -batch -bail -separator=",
    "sysctl": "-[aAneNq] --all --values --names --ignore -r= --pattern=",
    "git branch": """-[arvl] --all --remotes --verbose --list --show-current --contains= --merged --no-merged --sort=
        --format= --points-at=""",
    "git tag": "-l -n? --list --contains= --points-at= --sort= --format= --merged",
    "git config": "-l --list --get --get-all --get-regexp --global --system --local --show-origin --file= -f=",
    "kubectl kustomize": "--load-restrictor=",
    "kubectx|kubens": "-c --current",
    "history": "",
    "jobs": "-[lnprs]",
    "hash": "-[lrt]",
    "mapfile|readarray": "-t -[dnOsu]=",
    "man": "-[akfw]",
    "rubocop": "-[DES] -[fc]= --format= --config= --only= --except= --parallel --display-cop-names",
    "stackprof": "--text --files --method= --file= --limit= --sort-total --graphviz --d3-flamegraph --stackcollapse",
    "firewall-cmd": "--state --list-all --list-ports --list-services --get-zones --get-active-zones --zone=",
    "grpcurl": "-plaintext -insecure -cacert= -cert= -key= -H=",
    "perf": "-n -[is]= -g? --input= --sort= --stdio --header --no-children",
    "ansible-inventory": "-i= -y --inventory= --list --graph --yaml --vars",
    "postqueue": "-p",
    "crm_mon": "-[1rfAn]",
    "pbsnodes": "-[aSjlv]",
    "xmllint": "--format --noout --xpath=",
    "iconv": "-[ft]= -c",
}
