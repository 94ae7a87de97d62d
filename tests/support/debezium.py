"""Real Debezium, on Kafka Connect, reading a Postgres database."""

from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.kafka import VERSION, fetched_jars
from tests.support.tools import Process, free_port, require

DEBEZIUM_VERSION = "3.7.1.Final"


@contextmanager
def debezium(folder, kafka, database_url, connectors):
    """Run a connector for each topic prefix in `connectors`, with those settings beside the defaults."""
    versions = {"kafka.version": VERSION, "debezium.version": DEBEZIUM_VERSION}
    jars = fetched_jars(
        f"debezium-{DEBEZIUM_VERSION}-{VERSION}", Path(__file__).with_name("debezium-pom.xml"), versions
    )
    database = urlsplit(database_url)
    files = {
        "connect": {
            "bootstrap.servers": kafka.address,
            "listeners": f"http://127.0.0.1:{free_port()}",
            "plugin.discovery": "service_load",
            "offset.storage.file.filename": folder / "offsets",
            **{
                f"{part}.converter": "org.apache.kafka.connect.json.JsonConverter"
                for part in ("key", "value")
            },
        }
    }
    for number, (prefix, settings) in enumerate(connectors.items()):
        files[prefix] = {
            "name": prefix,
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name": "pgoutput",
            "topic.prefix": prefix,
            "slot.name": f"slot_{number}",
            "publication.name": f"publication_{number}",
            "database.hostname": database.hostname,
            "database.port": database.port,
            "database.user": database.username,
            "database.password": database.password,
            "database.dbname": database.path[1:],
            **settings,
        }
    for name, settings in files.items():
        (folder / name).write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    java = [require("java"), "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{jars}/*"]
    command = [*java, "org.apache.kafka.connect.cli.ConnectStandalone", *(folder / name for name in files)]
    connect = Process(command, folder / "connect.log").start()
    try:
        yield connect
    finally:
        connect.kill()
