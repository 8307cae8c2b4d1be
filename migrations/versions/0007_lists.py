"""Monthly lists, the funds' warnings, events, and the record of someone who followed the picks."""

from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

from fundpick.quant.market.calendar import is_stale, month_end

revision = "0007"
down_revision = "0006"

# The rules by which schema 0003's release chose its picks.
RULES = {
    "peer": {"criterion": "score", "diversify": True},
    "paper": {"criterion": "low_vol_high_return", "diversify": False},
}
ANSWERS = """
    SELECT DISTINCT ON (recipe, horizon, day) id, recipe, horizon, day, backfilled, created_at
    FROM scorings AS answer
    WHERE version = (
        SELECT version FROM promotions
        WHERE (recipe, horizon) = (answer.recipe, answer.horizon) AND effective_from <= answer.day
        ORDER BY effective_from DESC, id DESC LIMIT 1
    )
    ORDER BY recipe, horizon, day, id DESC
"""


def upgrade() -> None:
    now = sa.text("clock_timestamp()")
    lists = op.create_table(
        "lists",
        sa.Column("id", sa.Integer(), sa.Identity(), primary_key=True),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("horizon", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("edition", sa.Integer(), nullable=False),
        sa.Column("scoring_id", sa.Integer(), sa.ForeignKey("scorings.id"), nullable=False),
        sa.Column("effective_from", sa.Date(), nullable=False),
        sa.Column("published_at", sa.DateTime(timezone=True), nullable=False, server_default=now),
        sa.Column("published_on", sa.Date(), nullable=False),
        sa.Column("backfilled", sa.Boolean(), nullable=False),
        sa.Column("rules", JSONB(), nullable=False),
        sa.Column("cheaper_twins", JSONB()),
        sa.UniqueConstraint("recipe", "horizon", "day", "edition"),
    )
    op.create_table(
        "fund_notices",
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("warnings", JSONB(), nullable=False),
        sa.Column("ineligible", JSONB(), nullable=False),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False, server_default=now),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False, index=True),
        sa.Column("recipe", sa.Text()),
        sa.Column("horizon", sa.Text()),
        sa.Column("version", sa.Text()),
        sa.Column("edition", sa.Integer()),
        sa.Column("fund_id", sa.Text()),
        sa.Column("backfilled", sa.Boolean(), nullable=False, server_default="false"),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("values", JSONB(), nullable=False),
    )
    op.create_table(
        "followed_months",
        sa.Column("recipe", sa.Text(), primary_key=True),
        sa.Column("horizon", sa.Text(), primary_key=True),
        sa.Column("definition", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("picks_return", sa.Double(), nullable=False),
        sa.Column("average_return", sa.Double(), nullable=False),
    )
    op.create_table("pending_files", sa.Column("file", sa.Text(), primary_key=True))
    op.create_index("funds_simulated_idx", "funds", ["id"], postgresql_where=sa.text("name LIKE 'SIMULATED %'"))
    for table in ("lists", "events"):
        op.execute(f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON {table} EXECUTE FUNCTION refuse_change()")

    # Each month-end's answer becomes the first edition of its list, with the rules that it was served under.
    published = [
        {name: answer[name] for name in ("recipe", "horizon", "day")}
        | {
            "edition": 1,
            "scoring_id": answer["id"],
            "effective_from": answer["day"],
            "published_at": answer["created_at"],
            "published_on": made_on,
            "backfilled": answer["backfilled"] or is_stale(answer["day"], made_on),
            "rules": RULES[answer["recipe"]],
        }
        for answer in op.get_bind().execute(sa.text(ANSWERS)).mappings()
        for made_on in [answer["created_at"].astimezone(ZoneInfo("America/Sao_Paulo")).date()]
        if answer["day"] == month_end(answer["day"])
    ]
    op.bulk_insert(lists, published)
