from contextlib import closing

from prometheus_client.parser import text_string_to_metric_families

from tests.access.rig import awaited, serving
from tests.postgres import Postgres
from tests.web.rig import book, until


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_metrics_count_work_and_name_nobodys(tmp_path):
    with serving(tmp_path, 'approval = "destroy"') as server:
        prober = server.client("")
        prober.headers["Host"] = "some-pod:8400"
        run = server.owner.start(book("echo private", f"rm -f {tmp_path}/a"), confirm="never")
        awaited(run.step("continue"))
        run.read("state")
        found = samples(prober)
        assert (found["stepwell_steps_total", "success"], found["stepwell_live_runs", "paused"]) == (1, 1)
        assert found["stepwell_request_seconds_count", "/api/runs/{run_id}/state", "2xx"] == 1
        assert (found[("stepwell_pending_approvals",)], prober.get("/healthz").json()) == (1, {"status": "ok"})
        assert run.id not in str(found) and "private" not in str(found)


def test_health_follows_the_store(tmp_path):
    with (
        closing(Postgres()) as postgres,
        serving(tmp_path, "", STEPWELL_DATABASE_URL=postgres.new_database()) as server,
    ):
        prober = server.client("")
        postgres.stop()
        assert (prober.get("/healthz").status_code, samples(prober)[("stepwell_store_up",)]) == (503, 0)
        postgres.start()
        until(lambda: prober.get("/healthz").status_code == 200)
