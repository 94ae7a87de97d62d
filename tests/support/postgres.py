"""A real PostgreSQL server on loopback."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import asyncpg

from tests.support.tools import Process, free_port, require, run_async

PASSWORD = "only-for-tests"


def fetch(url, query, *arguments):
    """The rows of one statement."""

    async def fetch():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetch(query, *arguments)
        finally:
            await connection.close()

    return run_async(fetch())


class Postgres:
    """`stop()` and `start()` make an outage; the port and the data stay."""

    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(require("postgres", folders=debian)).resolve().parent
        self.port = free_port()
        self.numbers = itertools.count()

    def __enter__(self):
        # PostgreSQL refuses to run as root, and nobody else may enter root's pytest folders.
        self.folder = Path(tempfile.mkdtemp(prefix="scorer-postgres-"))
        self.options = options = {"cwd": self.folder}
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        password = self.folder / "password"
        password.write_text(PASSWORD)
        password.chmod(0o644)
        initdb = [self.programs / "initdb", "-D", "data", "-U", "scorer", "--pwfile", password, "--no-sync"]
        initdb += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        subprocess.run(initdb, check=True, capture_output=True, **options)
        server = [
            self.programs / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            self.port,
            "-k",
            "",
            "-F",
        ]
        self.server = Process(server, self.folder / "server.log", **options)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        ready = [self.programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        self.server.start().wait_for(lambda: subprocess.run(ready).returncode == 0)

    def stop(self):
        """An immediate shutdown: connections drop, and the next start recovers as from a crash."""
        self.server.process.send_signal(signal.SIGQUIT)
        self.server.process.wait()

    def url(self, database):
        return f"postgresql://scorer:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    @contextlib.contextmanager
    def pooled(self, url):
        """Yield the URL of the same database through PgBouncer, in transaction mode with one session."""
        port, settings, users = free_port(), self.folder / "pgbouncer.ini", self.folder / "users"
        users.write_text(f'"scorer" "{PASSWORD}"\n')
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {users}\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        command = [require("pgbouncer", folders=[Path("/usr/sbin")]), settings]
        pooler = Process(command, self.folder / "pgbouncer.log", **self.options).start()
        try:
            pooler.wait_for(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
            yield url.replace(f":{self.port}/", f":{port}/")
        finally:
            pooler.kill()

    def new_database(self):
        name = f"test_{next(self.numbers)}"
        fetch(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)
