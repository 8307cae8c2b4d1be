"""What a caller may ask about the evidence."""

from pydantic import Field

from fundpick.answers.queries import Day, ModelChoice


class EvidenceQuery(ModelChoice):
    as_of: Day | None = Field(None, description="Count only the months whose horizon had passed by this day.")
