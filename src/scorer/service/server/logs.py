"""One JSON object per line, on standard error."""

import logging
from datetime import UTC, datetime

import orjson

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message"}
# In an outage these write hundreds of lines a second. The worker says what matters, once.
_NOISY = ("aiokafka", "faust", "mode", "asyncio", "aiohttp")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _BUILT_IN},
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return orjson.dumps(line, default=str).decode()


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler])
    logging.captureWarnings(True)
    for name in _NOISY:
        # Never debug: at that level aiokafka logs requests, SASL's among them.
        logging.getLogger(name).setLevel(logging.INFO if level == "debug" else logging.CRITICAL)
