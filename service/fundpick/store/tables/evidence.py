"""What came of the predictions. All of it follows from other tables, and is rewritten when quotes are revised."""

from sqlalchemy import Boolean, Column, Date, Double, ForeignKey, Integer, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY

from fundpick.quant.evaluation.figures import FIGURES
from fundpick.store.tables import metadata
from fundpick.store.tables.models import versions

# A month-end's answer, once its horizon has passed.
evidence_months = Table(
    "evidence_months",
    metadata,
    Column("group", Text, primary_key=True),
    Column("recipe", Text, primary_key=True),
    Column("horizon", Text, primary_key=True),
    Column("definition", Integer, primary_key=True, server_default="1"),
    Column("day", Date, primary_key=True),
    Column("matured", Date, nullable=False),
    Column("version", ForeignKey(versions.c.version), nullable=False),
    Column("backfilled", Boolean, nullable=False),
    Column("fingerprint", Text, nullable=False),  # This identifies the scoring, and the returns that it was judged by.
    Column("fund_count", Integer, nullable=False),
    Column("ibovespa", Double, nullable=False),
    *(Column(name, Double) for name in FIGURES),
    Column("confusion", ARRAY(Integer), nullable=False),
    Column("calibration", ARRAY(Double), nullable=False),
    Column("random_returns", ARRAY(Double), nullable=False),
)

# Each month's return for someone who followed the default picks, and the average fund's, before and after tax.
followed_months = Table(
    "followed_months",
    metadata,
    Column("group", Text, primary_key=True),
    Column("recipe", Text, primary_key=True),
    Column("horizon", Text, primary_key=True),
    Column("definition", Integer, primary_key=True),
    Column("day", Date, primary_key=True),  # The month's last business day.
    Column("picks_return", Double, nullable=False),
    Column("average_return", Double, nullable=False),
    Column("picks_after_tax", Double, nullable=False),
    Column("average_after_tax", Double, nullable=False),
    Column("replaced", Double, nullable=False),
    Column("fingerprint", Text, nullable=False),  # This identifies the lists, terms and quotas that were followed.
)

# The daily return of equal amounts in every fund that was eligible at the previous month-end.
average_fund = Table(
    "average_fund",
    metadata,
    Column("group", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("daily_return", Double, nullable=False),
)
