from datetime import date

import polars as pl
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fundpick.sources.quotes import NO_QUOTES
from fundpick.store.quote_changes import write_month
from fundpick.store.quotes import LINE, read_quotes

MONTH = date(2024, 1, 1)
AMOUNT = st.none() | st.floats(allow_nan=False, allow_infinity=False)
KEY = st.sampled_from(["A", "B"]), st.sampled_from(["", "Ç"]), st.just("FI"), st.dates(MONTH, date(2024, 1, 3))
FILES = st.lists(st.tuples(*KEY, *[AMOUNT] * 6)).map(lambda rows: pl.DataFrame(rows, NO_QUOTES.schema, orient="row"))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(first=FILES, second=FILES)
def test_a_replaced_month_reads_back_exactly_as_filed(database, first, second):
    with database.writing() as connection:
        write_month(connection, MONTH, first, replace=True)
        write_month(connection, MONTH, second, replace=True)
        assert read_quotes(connection).equals(second.sort(*LINE, "day", maintain_order=True))
        again = write_month(connection, MONTH, second, replace=True)
        assert (again.rows_stored, again.rows_removed) == (0, 0)
