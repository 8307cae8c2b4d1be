"""Problem documents and body limits, on an empty database."""

import json

import pytest
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from fundpick.api import admin
from fundpick.api.limits import MAX_BODY_BYTES, MAX_REVIEW_BYTES, MAX_SHELF_BYTES
from fundpick.errors import NotFound
from tests.running import ADMIN, serving

JSON = ADMIN | {"Content-Type": "application/json"}
ORIGIN = "https://a.example"


class Line(BaseModel):
    amount: float = Field(gt=0)


class Order(BaseModel):
    lines: list[Line]


@pytest.fixture(scope="module")
def client(new_settings):
    """The service, with a few more routes."""
    router = APIRouter()
    router.include_router(admin.router)

    @router.put("/large", max_body_size=MAX_SHELF_BYTES)
    async def put_large(request: Request) -> int:
        return len(await request.body())

    @router.post("/orders", max_body_size=MAX_REVIEW_BYTES)
    def post_order(order: Order) -> int:
        return len(order.lines)

    @router.delete("/coded")
    def delete_coded() -> None:
        raise NotFound.of("body_too_large", limit=1000)

    @router.get("/broken")
    def get_broken() -> None:
        raise RuntimeError("a secret")

    with pytest.MonkeyPatch.context() as patch, new_settings(admin_token="sesame", cors_origins=ORIGIN) as settings:
        patch.setattr(admin, "router", router)
        with serving(settings) as client:
            yield client


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("method", "path", "body", "limit"),
    [
        ("POST", "/jobs", {"kind": "update"}, MAX_BODY_BYTES),
        ("POST", "/orders", {"lines": []}, MAX_REVIEW_BYTES),
        ("PUT", "/large", "", MAX_SHELF_BYTES),
    ],
)
def test_each_route_has_its_own_body_limit(client, method, path, body, limit, chunked):
    def send(size):
        content = json.dumps(body).encode().ljust(size)
        return client.request(method, path, content=iter([content]) if chunked else content, headers=JSON)

    assert send(limit).is_success
    refused = send(limit + 1)
    assert (refused.status_code, refused.headers["content-type"]) == (413, "application/problem+json")
    assert (refused.json()["code"], refused.json()["values"]) == ("body_too_large", {"limit": limit})


def test_a_problem_has_the_code_and_values_of_its_text_or_nulls(client):
    coded, plain = client.delete("/coded", headers=ADMIN).json(), client.get("/nothing").json()
    assert (coded["code"], coded["values"]) == ("body_too_large", {"limit": 1000})
    assert (plain["code"], plain["values"]) == (None, None)


def test_an_unexpected_error_gives_only_its_request_id(client):
    reply = client.get("/broken", headers=ADMIN)
    assert (reply.status_code, reply.json()["values"]) == (500, {"request_id": reply.headers["x-request-id"]})
    assert "secret" not in reply.text


def test_a_fault_says_which_item_of_a_list_is_wrong(client):
    [fault] = client.get("/backtests/custom?funds=11222333000181,123").json()["errors"]
    assert (fault["parameter"], fault["item"], fault["values"]["input"]) == ("funds", 2, "123")
    assert fault["message"].startswith("item 2 ('123'): ") and "Value error" not in fault["message"]

    [fault] = client.post("/orders", json={"lines": [{"amount": 1}, {"amount": -1}]}, headers=ADMIN).json()["errors"]
    assert fault == {
        "parameter": "lines",
        "item": 2,
        "message": "item 2, amount ('-1'): Input should be greater than 0",
        "code": "greater_than",
        "values": {"gt": 0, "input": "-1"},
    }


@pytest.mark.parametrize(
    ("body", "parameter", "code"),
    [('{"kind": "retrain", "horizon": "2d"}', "horizon", "enum"), ('{"kind": ', "body", "json_invalid")],
)
def test_a_fault_in_a_body_names_its_field(client, body, parameter, code):
    [fault] = client.post("/jobs", content=body, headers=JSON).json()["errors"]
    assert (fault["parameter"], fault["item"], fault["code"]) == (parameter, None, code)


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_an_allowed_origin_may_put_and_delete(client, method):
    asked = {
        "Origin": ORIGIN,
        "Access-Control-Request-Method": method,
        "Access-Control-Request-Headers": "content-type",
    }
    assert client.options("/large", headers=asked).status_code == 200


def test_the_contract_lists_the_errors_that_each_operation_can_give(client):
    paths = client.get("/openapi.json").json()["paths"]

    def errors(path, method):
        return {"400", "403", "413"} & set(paths[path][method]["responses"])

    assert errors("/orders", "post") == {"400", "403", "413"}
    assert errors("/coded", "delete") == {"403"}
    assert errors("/picks", "get") == set()
    assert {} in paths["/picks"]["get"]["security"] and {} not in paths["/coded"]["delete"]["security"]
