"""The parameter `language`, which every request takes."""

from typing import get_args
from urllib.parse import parse_qsl, urlencode

from starlette.types import ASGIApp, Receive, Scope, Send

from fundpick.texts import Language, in_language

PARAMETER = "language"
LANGUAGES: tuple[Language, ...] = get_args(Language)
DESCRIPTION = (
    "The language of `detail` and `reason`, in answers and in errors. Without it, JSON is in English and a handout in "
    "Portuguese. In a file of holdings, `pt` reads an ambiguous `5.000` as five thousand, and dates with the day first."
)


class LanguageMiddleware:
    """Takes the language out of the query, so that no route has to declare it. An invalid one stays, to be refused."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Latin-1 leaves the bytes of the other parameters as they were sent.
        pairs = parse_qsl(scope.get("query_string", b"").decode("latin-1"), keep_blank_values=True, encoding="latin-1")
        given = [value for name, value in pairs if name == PARAMETER]
        language = next((language for language in LANGUAGES if given == [language]), None)
        if language:
            others = [(name, value) for name, value in pairs if name != PARAMETER]
            scope["query_string"] = urlencode(others, encoding="latin-1").encode()
        with in_language(language):
            await self.app(scope, receive, send)
