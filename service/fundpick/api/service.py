"""What every route is handed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Request, Response

from fundpick.answers.base import Answer
from fundpick.answers.csv_export import to_csv
from fundpick.answers.queries import Exportable
from fundpick.settings import Settings
from fundpick.store.database import Database

AnyAnswer = TypeVar("AnyAnswer", bound=Answer)


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    today: Callable[[], date]

    def read(self, answer: Callable[..., AnyAnswer], *arguments: Any) -> AnyAnswer:
        """Calls `answer` with a connection that sees one state of the database, then the arguments."""
        with self.database.reading() as connection:
            return answer(connection, *arguments)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDependency = Annotated[Service, Depends(_service)]


async def never_cached(request: Request) -> None:
    """A dependency for routes whose answers change with no commit to announce it."""
    request.scope["never_cached"] = True


def exported(answer: AnyAnswer, query: Exportable) -> AnyAnswer | Response:
    if query.format == "json":
        return answer
    disposition = f'attachment; filename="{type(answer).__name__.lower()}.csv"'
    return Response(to_csv(answer), media_type="text/csv", headers={"Content-Disposition": disposition})
