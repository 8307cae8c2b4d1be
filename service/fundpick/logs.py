"""JSON logs on standard error, one object to a line, for fundpick and its libraries alike."""

import logging
import sys

import structlog
from pydantic_core import to_json


def _serialise(event: object, **_: object) -> bytes:
    return to_json(event, fallback=repr, inf_nan_mode="null")


def configure_logs(level: int = logging.INFO) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,  # A plain trace shows no local variable, and so no secret.
    ]
    structlog.configure(
        [*shared, structlog.processors.JSONRenderer(_serialise)],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler()
    render = [structlog.stdlib.ProcessorFormatter.remove_processors_meta, structlog.processors.JSONRenderer()]
    libraries.setFormatter(structlog.stdlib.ProcessorFormatter(processors=render, foreign_pre_chain=shared))  # type: ignore[arg-type]
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
