from tests.running import ADMIN, serving


def test_events_can_be_filtered(served_mixed):
    everything = served_mixed.get("/events?group=all&limit=5000").json()["items"]
    assert {"equity", "cash"} <= {event["group"] for event in everything}
    for query in [{}, {"group": "cash", "horizon": "1m"}, {"kind": "promotion"}, {"backfilled": False}]:
        wanted = {"group": "equity"} | query
        expected = [
            event for event in everything if all(event[name] in (value, None) for name, value in wanted.items())
        ]
        assert 0 < len(expected) < len(everything)
        assert served_mixed.get("/events", params=query | {"limit": 5000}).json()["items"] == expected


def test_a_changed_shelf_is_an_event_and_answers_about_the_past_say_that_they_use_todays(new_mixed, mixed_simulation):
    with new_mixed(admin_token="sesame") as settings, serving(settings) as client:
        first, second, third = [pick["fund"]["id"] for pick in client.get("/picks").json()["picks"]][:3]
        for funds in ([first, second], [second, first], [second, third]):
            client.put("/shelves/bank", json={"funds": funds}, headers=ADMIN).raise_for_status()
        events = client.get("/events?kind=shelf_changed&group=cash").json()["items"]
        assert [(event["values"]["added"], event["values"]["removed"]) for event in events] == [(2, 0), (1, 1)]

        def codes(reply):
            return {message["code"] for message in reply.json()["messages"]}

        for path in ("/picks", "/portfolios", "/predictions", f"/funds/{first}/alternatives"):
            assert "shelf.todays" in codes(client.get(f"{path}?shelf=bank&as_of=2024-10-15"))
            assert "shelf.todays" not in codes(client.get(f"{path}?shelf=bank"))
        assert "backtest.todays_list" in codes(client.get("/backtests?shelf=bank"))
        cash = mixed_simulation.other_funds.filter(group="cash")["fund_id"][1]
        body = {"holdings": [{"fund": cash, "value": 1000}], "shelf": "bank", "as_of": "2024-10-15"}
        assert {"shelf.todays", "review.shelf_lacks.cash"} <= codes(client.post("/reviews", json=body))
