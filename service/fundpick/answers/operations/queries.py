"""What a caller may ask about jobs."""

from fundpick.answers.queries import Limit, Paged


class JobsQuery(Paged):
    limit: Limit = 100
