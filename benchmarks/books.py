"""Times a book against its clients' reviews one by one, and checks that both give the same figures.

Run `python -m benchmarks.books http://127.0.0.1:8000` against a service that has its data. The clients are invented.
"""

import random
import sys
import time
from datetime import date, timedelta

import httpx

ROWS_PER_CLIENT = 10


def invented_book(funds: list[str], day: date, clients: int) -> str:
    pick = random.Random(0)
    rows = [
        f"Cliente {client};{fund};{pick.randrange(1, 200)}.000,00;{day - timedelta(pick.randrange(40, 900)):%d/%m/%Y}"
        for client in range(clients)
        for fund in pick.sample(funds, ROWS_PER_CLIENT)
    ]
    return "\n".join(["Cliente;CNPJ;Valor aplicado;Data da aplicação", *rows])


def main(address: str) -> None:
    with httpx.Client(base_url=address, timeout=600, trust_env=False) as http:

        def post(path: str, **body: object) -> tuple[dict, float]:
            started = time.perf_counter()
            return http.post(path, **body).raise_for_status().json(), time.perf_counter() - started

        listed = http.get("/funds?group=all&eligible=true&sort=-shareholders&limit=500").raise_for_status().json()
        funds, day = [fund["id"] for fund in listed["items"]], date.fromisoformat(listed["as_of"])
        for clients in (2000, 500):
            statement, reading = post("/holdings", content=invented_book(funds, day, clients))
            book, together = post("/books", json=statement)
            print(f"{clients} clients of {len(funds)} funds: /holdings {reading:.1f} s, /books {together:.1f} s")
        apart = 0.0
        for client in book["clients"]:
            own = [holding for holding in statement["holdings"] if holding["client"] == client["client"]]
            review, seconds = post("/reviews", json={"holdings": own})
            assert review["portfolio"] == client["portfolio"], client["client"]
            apart += seconds
        print(f"One by one, with the same figures: {apart:.1f} s, which is {apart / together:.1f} times as long")


if __name__ == "__main__":
    main(sys.argv[1])
