"""JSON logs on standard error, one object to a line, for fundpick and its libraries alike."""

import logging
import sys

import orjson
import structlog


def configure_logs(level: int = logging.INFO) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,  # a plain trace: no local variable, so no secret
    ]
    structlog.configure(
        [*shared, structlog.processors.JSONRenderer(orjson.dumps)],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )
    libraries = logging.StreamHandler()
    render = [structlog.stdlib.ProcessorFormatter.remove_processors_meta, structlog.processors.JSONRenderer()]
    libraries.setFormatter(structlog.stdlib.ProcessorFormatter(processors=render, foreign_pre_chain=shared))  # type: ignore[arg-type]
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
