"""Keeps all twins in one store: near copies leave the universes, and cheaper twins leave the lists."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

# Schema 0003, whose universes alone have further inputs, chose picks on every day. Those of the days between month-ends
# are kept as editions numbered 0, before their near copies move.
KEEP_DAILY_PICKS = """
    INSERT INTO lists (
        "group", recipe, horizon, day, edition, scoring_id, effective_from, published_at, published_on,
        backfilled, rules
    )
    SELECT DISTINCT ON (recipe, horizon, answer.day)
        answer."group", recipe, horizon, answer.day, 0, answer.id, answer.day, answer.created_at,
        (answer.created_at AT TIME ZONE 'America/Sao_Paulo')::date, backfilled,
        CASE recipe
            WHEN 'peer' THEN '{"criterion": "score", "diversify": true}'::jsonb
            ELSE '{"criterion": "low_vol_high_return", "diversify": false}'
        END
    FROM scorings AS answer JOIN universes ON universes.id = universe_id
    WHERE further_inputs <> '{}' AND definition = 1 AND version = (
        SELECT version FROM promotions
        WHERE (recipe, horizon, definition) = (answer.recipe, answer.horizon, 1) AND effective_from <= answer.day
        ORDER BY effective_from DESC, id DESC LIMIT 1
    ) AND NOT EXISTS (SELECT FROM lists WHERE (recipe, horizon, day) = (answer.recipe, answer.horizon, answer.day))
    ORDER BY recipe, horizon, answer.day, answer.id DESC
"""

# Each universe that has a list gets a measurement of its own, so that the list keeps its picks.
MOVE_TWINS = """
    UPDATE twin_pairs AS pair SET month_id = placed.id, place = placed.place
    FROM (
        SELECT id, day, fund, twin,
            row_number() OVER (PARTITION BY day, fund ORDER BY yearly_saving DESC, twin) - 1 AS place
        FROM twin_pairs JOIN twin_months USING (day)
    ) AS placed
    WHERE (pair.day, pair.fund, pair.twin) = (placed.day, placed.fund, placed.twin);
    ALTER TABLE twin_pairs DROP COLUMN day;

    ALTER TABLE twin_months ADD COLUMN universe_id integer;
    UPDATE twin_months SET universe_id = (
        SELECT max(id) FROM universes WHERE ("group", day) = (twin_months."group", twin_months.day)
    );
    INSERT INTO twin_months ("group", day, compared, settled, universe_id)
    SELECT DISTINCT lists."group", lists.day, '{}'::jsonb, false, universe_id
    FROM lists JOIN scorings ON scorings.id = scoring_id;

    ALTER TABLE lists DISABLE TRIGGER append_only;
    UPDATE lists SET twin_month_id = twin_months.id
    FROM scorings JOIN twin_months USING (universe_id) WHERE scorings.id = scoring_id AND filings IS NULL;
    ALTER TABLE lists ENABLE TRIGGER append_only;

    INSERT INTO twin_pairs (month_id, kind, fund, twin, place)
    SELECT id, 'near_copy', fund_id, twin, place - 1
    FROM twin_months JOIN universe_funds USING (universe_id), unnest(twins) WITH ORDINALITY AS copy (twin, place)
    UNION
    SELECT twin_month_id, 'cheaper', fund, twin, place - 1
    FROM lists, jsonb_each(cheaper_twins) AS own (fund, twins),
        jsonb_array_elements_text(twins) WITH ORDINALITY AS cheaper (twin, place);
    ALTER TABLE twin_months DROP COLUMN universe_id
"""


def upgrade() -> None:
    for table in ("twin_months", "twin_pairs", "twin_outcomes"):
        op.drop_constraint(f"{table}_pkey", table)
    for table in ("twin_months", "twin_outcomes"):
        op.add_column(table, sa.Column("group", sa.Text(), nullable=False, server_default="equity"))
    op.create_primary_key(None, "twin_outcomes", ["group", "day"])
    op.add_column("twin_months", sa.Column("mark", sa.Uuid()))
    op.drop_column("twin_months", "warnings")
    op.add_column("twin_months", sa.Column("id", sa.Integer(), sa.Identity(), nullable=False))
    op.create_primary_key(None, "twin_months", ["id"])
    op.create_index(None, "twin_months", ["day"])
    op.alter_column("twin_months", "filings", nullable=True)
    op.add_column("twin_pairs", sa.Column("month_id", sa.Integer()))
    op.add_column("twin_pairs", sa.Column("kind", sa.Text(), nullable=False, server_default="cheaper"))
    op.add_column("twin_pairs", sa.Column("place", sa.Integer()))
    for name in ("yearly_saving", "tracking_error"):
        op.alter_column("twin_pairs", name, nullable=True)
    op.add_column("lists", sa.Column("twin_month_id", sa.Integer()))

    op.execute(KEEP_DAILY_PICKS)
    op.execute(MOVE_TWINS)

    op.alter_column("twin_pairs", "kind", server_default=None)
    op.alter_column("twin_pairs", "place", nullable=False)
    op.create_primary_key(None, "twin_pairs", ["month_id", "kind", "fund", "twin"])
    op.alter_column("lists", "twin_month_id", nullable=False)
    op.create_foreign_key(None, "lists", "twin_months", ["twin_month_id"], ["id"])
    op.drop_column("lists", "cheaper_twins")
    op.drop_column("universe_funds", "twins")
