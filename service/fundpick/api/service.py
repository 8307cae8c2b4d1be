"""The settings, database and clock that every route is given."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Concatenate

from fastapi import Depends, Request, Response
from sqlalchemy import Connection

from fundpick.answers.base import Answer
from fundpick.answers.csv_export import file_name, to_csv
from fundpick.answers.queries import Exportable
from fundpick.answers.reading import check_queries, read_answer
from fundpick.settings import Settings
from fundpick.store.database import Database


@dataclass(frozen=True)
class Service:
    settings: Settings
    database: Database
    today: Callable[[], date]

    def read[**Arguments, AnyAnswer: Answer](
        self,
        reader: Callable[Concatenate[Connection, Arguments], AnyAnswer],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> AnyAnswer:
        """Call `reader` with a connection that sees one state of the database, followed by the arguments."""
        check_queries(self.settings, *args)
        with self.database.reading() as connection:
            return read_answer(connection, reader, *args, **kwargs)


async def _get_service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDependency = Annotated[Service, Depends(_get_service)]


async def disable_caching(request: Request) -> None:
    """Keep a reply out of the cache, for routes whose answers change with no commit to announce it."""
    request.scope["never_cached"] = True


def exported[AnyAnswer: Answer](answer: AnyAnswer, query: Exportable, *fund_ids: str) -> AnyAnswer | Response:
    """Return the answer in the format that the query asks for. A file is named after the funds that it is about."""
    if query.format == "json":
        return answer
    disposition = f'attachment; filename="{file_name(answer, *fund_ids)}"'
    return Response(
        to_csv(answer, query.csv_locale), media_type="text/csv", headers={"Content-Disposition": disposition}
    )
