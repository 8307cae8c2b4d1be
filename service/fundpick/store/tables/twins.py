"""Each month-end's cheaper twins, and what came of them. A series is a fund's CNPJ, or `CNPJ/subclass`."""

from sqlalchemy import Boolean, Column, Date, Double, Integer, Table
from sqlalchemy.dialects.postgresql import JSONB

from fundpick.store.tables import Id, metadata

twin_months = Table(
    "twin_months",
    metadata,
    Column("day", Date, primary_key=True),
    Column("compared", JSONB, nullable=False),  # This maps each series that had a year of quotas to its subclass.
    Column("warnings", JSONB, nullable=False),  # This maps each twin that had any warnings to a list of them.
    Column("settled", Boolean, nullable=False),  # The month was measured after the days allowed for late filings.
    Column("filings", Integer, nullable=False),  # This many rows of `quote_months` were in its year.
)

# A twin is stored only if it was on sale to the public on the day.
twin_pairs = Table(
    "twin_pairs",
    metadata,
    Column("day", Date, primary_key=True),
    Column("fund", Id, primary_key=True),
    Column("twin", Id, primary_key=True),
    Column("yearly_saving", Double, nullable=False),
    Column("tracking_error", Double, nullable=False),
)

# How a month-end's twins did in the year after it. The columns are those of `twin_record.Tally`.
twin_outcomes = Table(
    "twin_outcomes",
    metadata,
    Column("day", Date, primary_key=True),
    *(Column(name, Integer, nullable=False) for name in ("cases", "wins", "cut_short")),
    *(Column(name, Double, nullable=False) for name in ("years", "promised", "delivered")),
)
