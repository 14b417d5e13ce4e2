import pytest

from stepwell.engine.signals import Failure
from stepwell.shellsyntax.openers import with_terminal, without_terminal
from tests.host.rig import Rig
from tests.host.stand_ins import install_container_tools
from tests.support import need


@pytest.mark.parametrize(
    ("opener", "expected"),
    [
        ("ssh db1", "ssh -T db1"),
        ("ssh db1 # it's the primary", "ssh -T db1"),
        ("ssh -tt -p 22 db1 -At;", "ssh -T -p 22 db1 -A"),
        ("ssh -i -t -ltom -oStrictHostKeyChecking=no db1", "ssh -T -i -t -ltom -oStrictHostKeyChecking=no db1"),
        ("ssh -o 'ProxyCommand ssh -t gate' db1", "ssh -T -o 'ProxyCommand ssh -t gate' db1"),
        ("ssh -t gate ssh -t db1", "ssh -T gate ssh -T db1"),
        ("ssh -t db1 'docker exec -it app bash'", "ssh -T db1 'docker exec -i app bash'"),
        ("TERM=xterm sudo -u git /usr/bin/ssh \\\n -t db1", "TERM=xterm sudo -u git /usr/bin/ssh -T db1"),
        ("cd infra && vagrant ssh web", "cd infra && vagrant ssh web"),
        ("gcloud compute ssh vm --zone a", "gcloud compute ssh vm --zone a"),
        ("aws-vault exec prod -- kubectl exec -it p -- sh", "aws-vault exec prod -- kubectl exec -i p -- sh"),
        ("k exec -ti p -- bash", "k exec -i p -- bash"),
        ('kubectl exec -it "$(pick -t "a b")" -- sh', 'kubectl exec -i "$(pick -t "a b")" -- sh'),
        (
            "docker run --rm -it --pid=host img nsenter -t 1 -m sh",
            "docker run --rm -i --pid=host img nsenter -t 1 -m sh",
        ),
        ("docker compose exec -u root web sh", "docker compose exec -T -u root web sh"),
        ("sudo nsenter -t 1 -m", "sudo nsenter -t 1 -m"),
        ("docker run --memory 1g -tiv a:b img", "docker run --memory 1g -iv a:b img"),
        ("docker compose -p run exec web sh", "docker compose -p run exec -T web sh"),
        ("kubectl -n exec exec --tty=true p -- sh", "kubectl -n exec exec -i p -- sh"),
        ("ssh -4tp 22 db1", "ssh -T -4p 22 db1"),
        ("ssh 'db1", "ssh 'db1"),
        ("sudo -i", "sudo -i"),
        ("su - postgres", "su - postgres"),
    ],
)
def test_terminal_flags_are_dropped_and_nothing_else(opener, expected):
    assert without_terminal(opener) == expected


@pytest.mark.parametrize(
    ("opener", "expected"),
    [
        ("ssh db1 # it's the primary", "ssh -t db1"),
        ("ssh -tt db1", "ssh -tt db1"),
        ("ssh gate 'docker exec -i app bash'", "ssh -t gate 'docker exec -t -i app bash'"),
        ("kubectl exec p -- sh", "kubectl exec -i -t p -- sh"),
        ("oc debug node/n1 -- chroot /host", "oc debug -t node/n1 -- chroot /host"),
        ("docker compose exec web sh", "docker compose exec web sh"),
        ("k exec -ti p -- bash", "k exec -ti p -- bash"),
        ("sudo -i", "sudo -i"),
        ("ssh -AT db1", None),
        ("docker compose exec -T web sh", None),
    ],
)
def test_a_terminal_is_asked_for_unless_the_opener_declines_one(opener, expected):
    assert with_terminal(opener) == expected


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path, install_container_tools(tmp_path)) as rig:
        yield rig


@pytest.mark.parametrize(
    "opener",
    [
        "kubectl exec -it web -- bash",
        "kubectl -n prod exec --stdin --tty web -c app -- /bin/sh",
        "kubectl exec web -t -- bash",
        "kubectl exec -n prod -ti $POD -- bash -l",
        "kubectl exec -it $(cat; echo $lent) -- sh",
        "kubectl debug web -it --image=busybox",
        "oc exec -it web -- bash",
        "oc rsh -t -c app web",
        "oc debug web -- sh",
        "docker exec -it web bash",
        "env A=1 docker exec -itu root -w /tmp web sh",
        "docker exec --interactive --tty web sh",
        "pods exec -it web -- sh",
    ],
)
def test_container_tools_get_arguments_that_their_manuals_allow(rig, opener):
    rig.say('POD=web; pods() { kubectl "$@"; }')
    assert rig.enter(opener, {"lent": "web"}) == ""
    assert rig.say("echo $INSIDE ${POD-}") == "web\n"


@pytest.mark.parametrize("opener", ["kubectl exec web -- bash", "oc debug web -- sh", "docker exec -i web sh"])
def test_for_a_person_a_container_has_a_terminal(tmp_path, person, opener):
    need("script")
    with Rig(tmp_path, install_container_tools(tmp_path), terminal=person) as rig:
        assert rig.enter(opener) == ""
        assert rig.say("echo $INSIDE $(stty size)") == "web 24 80\n"


def test_a_pod_that_is_not_there(rig):
    with pytest.raises(Failure, match=r'(?s)cannot enter kubectl exec -it missing.*pods "missing" not found'):
        rig.enter("kubectl exec -it missing -- bash")
