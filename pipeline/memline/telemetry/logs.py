"""Logging through structlog. An entry holds ids, counts and reasons, never what someone wrote."""

import logging
import sys

import structlog

# It ends in the standard library's logger, so an application that embeds memline stays in charge.
log = structlog.wrap_logger(
    logging.getLogger("memline"),
    processors=[
        structlog.stdlib.filter_by_level,
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.render_to_log_kwargs,
    ],
    wrapper_class=structlog.stdlib.BoundLogger,
    cache_logger_on_first_use=True,
)
logging.getLogger("memline").addHandler(logging.NullHandler())


class _StandardError(logging.Handler):
    """Looks the stream up each time, because a progress bar swaps it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(self.format(record) + "\n")


def configure(level: str, *, service: bool) -> None:
    """Log to standard error: JSON lines from a service, and readable lines at a terminal."""
    terminal = sys.stderr.isatty()
    renderer: structlog.typing.Processor = (
        structlog.processors.JSONRenderer()
        if service and not terminal
        else structlog.dev.ConsoleRenderer(colors=terminal, exception_formatter=structlog.dev.plain_traceback)
    )
    handler = _StandardError()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[
                structlog.stdlib.add_log_level,
                structlog.processors.TimeStamper("iso"),
                _own_fields,
            ],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, renderer],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("memline").setLevel(level.upper())


_extras = structlog.stdlib.ExtraAdder()


def _own_fields(
    logger: logging.Logger, method: str, entry: structlog.typing.EventDict
) -> structlog.typing.EventDict:
    """Another library's extra fields and exception messages can hold a task's arguments."""
    if (failure := entry.pop("exc_info", None)) and failure[0]:
        entry["error"] = failure[0].__name__
    if entry["_record"].name == "memline":
        return _extras(logger, method, entry)
    return entry
