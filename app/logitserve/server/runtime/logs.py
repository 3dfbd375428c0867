"""Logs as lines of JSON on standard error. No request's values ever enter them."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

logger = logging.getLogger("logitserve")


def log(level: int, message: str, **fields: object) -> None:
    logger.log(level, message, extra={"fields": fields})


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            "pid": record.process,
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[0]:
            # Without the exception's message, which may quote an applicant's values.
            entry["exception"] = record.exc_info[0].__name__
            entry["traceback"] = "".join(traceback.format_tb(record.exc_info[2]))
        return json.dumps(entry)


def log_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": JsonFormatter}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "logitserve": {"level": level.upper()},
            "logitserve.access": {"level": "INFO"},
            "uvicorn.error": {"level": "DEBUG" if level == "debug" else "WARNING"},
        },
    }
