"""Keeps the server's paths and its database's address from callers who lack the admin token."""

import re
from typing import Any

from fundpick.answers.base import Answer
from fundpick.settings import Settings

HIDDEN = "[path]"
# A path is either quoted, and may then hold spaces, or has two parts or more, unlike a route such as /status.
_PATH = re.compile(r"""(?<=(['"]))/.*?(?=\1)|(?<![^\s(=])/[^\s/]+/[^\s,;:)]*[^\s,;:).]""")
_CONNECTION = re.compile(r"(?<=Postgres failed: )(connection|failed to resolve).*")


def redacted[AnyAnswer: Answer](answer: AnyAnswer, settings: Settings) -> AnyAnswer:
    """Return the answer with fundpick's folders named by their settings, and with any other path hidden.

    Errors quote the operating system and are stored by workers on other machines, so this is done when they are read.
    """
    folders = {"FUNDPICK_MODELS_DIR": settings.models_folder, "FUNDPICK_DATA_DIR": settings.data_dir}

    def redact(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: redact(each) for name, each in value.items()}
        if isinstance(value, list):
            return [redact(each) for each in value]
        if not isinstance(value, str):
            return value
        for setting, folder in folders.items():
            value = re.sub(rf"(?<![\w/]){re.escape(str(folder.absolute()))}(?![\w-])", setting, value)
        return _PATH.sub(HIDDEN, _CONNECTION.sub("it could not be reached.", value))

    return answer.model_validate(redact(answer.model_dump()))
