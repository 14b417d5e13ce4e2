"""Real kubectl and a real API server. pytest collects this file only when it is named, as `.ci/check-kubectl` does."""

import os

import pytest

from stepwell.engine.signals import Failure
from tests.host.cluster import running_cluster
from tests.host.rig import Rig, is_alive


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster"), os.environ["KUBERNETES_PROGRAMS"]) as running:
        yield running


@pytest.fixture(params=["for a person", "unattended"])
def rig(request, tmp_path, person, cluster):
    with Rig(tmp_path, cluster[0], terminal=person if request.param == "for a person" else None) as rig:
        yield rig


@pytest.mark.parametrize("opener", ["kubectl exec -it web -- bash", "kubectl -n default exec web -c app -- sh"])
def test_all_steps_share_one_exec(rig, cluster, opener):
    execs = cluster[1].execs
    execs.clear()
    assert rig.enter(opener) == ""
    assert rig.run("echo $INSIDE ${#long}; echo noise >&2", {"long": "x" * 99999}, capture=True).output == "web 99999\n"
    rig.interrupt("sh -c 'echo $$ ready; exec sleep 1000'")
    assert not is_alive(rig.text.split()[0])
    shell = rig.say("echo $$")
    rig.leave()
    rig.until(lambda: not is_alive(shell))
    assert ["tty" in query for query in execs] == [rig.settings.attended]


def test_size_and_keys_reach_the_pod(tmp_path, person, cluster):
    with Rig(tmp_path, cluster[0], terminal=person) as rig:
        rig.enter("kubectl exec -it web -- bash")
        assert rig.say("stty size") == "24 80\n"
        running = rig.start("""echo ready; until [ "$(stty size)" = '30 100' ]; do sleep 0.01; done; seq 99 | less""")
        rig.until_shown("ready")
        person.resize(30, 100)
        rig.until_shown("29")
        person.type("\x03\x1d")
        with pytest.raises(Failure, match=r"^interrupted$"):
            rig.finish(running)
        assert rig.say("echo $INSIDE") == "web\n"


@pytest.mark.parametrize(("pod", "said"), [("missing", "not found"), ("pending", "does not have a host assigned")])
def test_a_pod_that_cannot_be_entered(rig, pod, said):
    with pytest.raises(Failure, match=f"(?s)cannot enter kubectl.*{said}"):
        rig.enter(f"kubectl exec -it {pod} -- bash")


def test_a_watch_ends_well(tmp_path, person, cluster):
    with Rig(tmp_path, cluster[0], terminal=person) as rig:
        running = rig.start("kubectl get pods --watch", endless=True)
        rig.until_shown("web")
        person.type("\x03")
        assert not rig.finish(running).failed
