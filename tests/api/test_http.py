import pytest

from fundpick.errors import InvalidInput
from fundpick.store.database import open_database
from tests.running import ADMIN, serving


@pytest.mark.parametrize(
    ("target", "parameter"),
    [
        ("/picks?horizn=3m", "horizn"),
        ("/picks?horizon=6m", "horizon"),
        ("/picks?horizon=1m&horizon=3m", "horizon"),
        ("/picks?as_of=0", "as_of"),
        ("/picks?n=21", "n"),
        ("/picks?min_net_assets=nan", "min_net_assets"),
        ("/predictions?limit=5001", "limit"),
        ("/funds?q=%00", "q"),
        ("/funds?where=sharpe>1", "where"),
        ("/status?verbose=1", "verbose"),
    ],
)
def test_a_bad_parameter_is_a_422_that_names_it(served, target, parameter):
    reply = served.get(target)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert [fault["parameter"] for fault in reply.json()["errors"]] == [parameter]


def test_unknown_paths_and_methods_are_problems_too(served):
    assert served.get("/nothing").json()["status"] == 404
    assert served.delete("/picks").json()["status"] == 405
    assert set(served.delete("/jobs").headers["allow"].split(", ")) == {"GET", "POST"}


def test_etags_and_gzip(served):
    zipped, plain = (served.get("/picks", headers={"Accept-Encoding": accepted}) for accepted in ("gzip", "identity"))
    again = served.get("/picks", headers={"If-None-Match": plain.headers["etag"]})
    other = served.get("/picks?horizon=1m", headers={"If-None-Match": plain.headers["etag"]})

    assert (zipped.headers["content-encoding"], plain.headers.get("content-encoding")) == ("gzip", None)
    assert zipped.content == plain.content
    assert (again.status_code, again.content, other.status_code) == (304, b"", 200)
    assert served.get("/status").headers["cache-control"] == "no-store"


def test_a_callers_request_id_is_kept_only_if_it_is_plain(served):
    assert served.get("/health/live", headers={"X-Request-ID": "abc-1"}).headers["x-request-id"] == "abc-1"
    assert served.get("/health/live", headers={"X-Request-ID": '"<x>'}).headers["x-request-id"].isalnum()


def test_by_default_nothing_can_be_posted_and_no_other_origin_is_allowed(served):
    assert served.post("/jobs", json={"kind": "update"}, headers={"Authorization": "Bearer None"}).status_code == 403
    bare = served.post("/jobs", json={"kind": "update"})
    assert bare.status_code == 401 and "FUNDPICK_ADMIN_TOKEN is not set" in bare.json()["detail"]
    assert "access-control-allow-origin" not in served.get("/picks", headers={"Origin": "https://a.example"}).headers


def test_keys_tokens_origins_and_the_body_limit(new_populated):
    access = {"admin_token": "sesame", "api_keys": "one, two", "cors_origins": "https://a.example"}
    with new_populated(**access) as settings, serving(settings) as client:
        credentials = [{"X-API-Key": "two"}, {"X-API-Key": "two"}, ADMIN, {}, {"X-API-Key": "three"}, {"X-API-Key": ""}]
        for path in ("/picks", "/status", "/metrics"):
            assert [client.get(path, headers=sent).status_code for sent in credentials] == [200] * 3 + [401] * 3
        assert client.get("/health/ready").status_code == 200

        update = {"kind": "update"}
        assert client.post("/jobs", json=update, headers={"Authorization": "Bearer two"}).status_code == 401
        first, second = (client.post("/jobs", json=update, headers=ADMIN).json() for _ in range(2))
        assert (first["state"], first["id"]) == ("queued", second["id"])
        assert client.post("/jobs", json=update | {"recipe": "peer"}, headers=ADMIN).status_code == 422
        assert client.post("/jobs", json={"kind": "x" * 5000}, headers=ADMIN).json()["status"] == 413
        chunked = {"content": iter([b" " * 5000]), "headers": ADMIN | {"Content-Type": "application/json"}}
        assert client.post("/jobs", **chunked).json()["status"] == 413
        assert client.post("/models/nothing/promote", headers=ADMIN).status_code == 404

        for origin, allowed in [("https://a.example", "https://a.example"), ("https://b.example", None)]:
            reply = client.get("/picks", headers={"Origin": origin} | ADMIN)
            assert reply.headers.get("access-control-allow-origin") == allowed


def test_behind_a_prefix_whether_or_not_the_proxy_strips_it(new_populated):
    with new_populated(root_path="/api") as settings, serving(settings) as client:
        assert client.get("/api/picks").json() == client.get("/picks").raise_for_status().json()
        assert client.get("/api/openapi.json").json()["servers"] == [{"url": "/api"}]


def test_a_prefix_that_would_hide_a_route_is_refused(new_settings):
    with new_settings(root_path="/funds") as settings, pytest.raises(InvalidInput, match="clashes"), serving(settings):
        pass


def test_a_slow_statement_is_cut_off(new_populated):
    with (
        new_populated(statement_timeout=0.3) as settings,
        serving(settings) as client,
        open_database(settings) as store,
    ):
        with store.writing() as connection:
            connection.exec_driver_sql("LOCK versions")
            reply = client.get("/models")
        assert reply.status_code == 503
        assert "statement timeout" in reply.json()["detail"]


def test_every_answer_about_a_simulated_market_says_so(served):
    fund = served.get("/picks").json()["picks"][0]["fund"]["id"]
    contract, marks = served.get("/openapi.json").json(), {}
    for path, operations in contract["paths"].items():
        answer = (
            operations.get("get", {}).get("responses", {}).get("200", {}).get("content", {}).get("application/json")
        )
        schema = contract["components"]["schemas"].get(
            (answer or {}).get("schema", {}).get("$ref", "").split("/")[-1], {}
        )
        if "simulated" in schema.get("properties", {}) and "{name}" not in path:
            query = {"funds": fund} if path in ("/comparisons", "/backtests/custom") else {}
            marks[path] = served.get(path.format(id=fund, version="peer-3m-2024q4"), params=query).json()["simulated"]
    assert len(marks) > 20 and all(marks.values()), marks
