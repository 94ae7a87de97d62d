"""Finding the programs that tests need, and waiting for them."""

import asyncio
import os
import random
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

CACHE = Path.home() / ".cache" / "settlement-scorer"
CHECKOUT = Path(__file__).parents[2]
PUBLIC_DATA = Path(os.environ.get("SCORER_TEST_DATA") or CHECKOUT.parent / "shared" / "data")
WANT = "for want of "

# Below the ports that the kernel gives to outgoing connections, so a stopped server gets its own back.
_ports = iter(random.SystemRandom().sample(range(12_000, 32_000), 20_000))


def lacking(what):
    """Skip the test, or fail it in CI, where everything should have been installed."""
    if os.environ.get("CI"):
        pytest.fail(f"CI may not skip a test {WANT}{what}", pytrace=False)
    pytest.skip(WANT + what)


def require(program, *other_names, folders=()):
    """The path of a program, from PATH, then the folder that .ci/run fills, then `folders`."""
    search = os.pathsep.join(map(str, [*os.get_exec_path(), CACHE / "tools" / "bin", *folders]))
    found = (shutil.which(name, path=search) for name in (program, *other_names))
    return next(filter(None, found), None) or lacking(program)


def free_port():
    for port in _ports:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise RuntimeError("No free port is left.")


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=120, pause=0.1):
    """Poll until `condition()` is true and return its value.

    A failed assertion or a refused connection means "not yet", and is raised if time runs out.
    """
    deadline = time.monotonic() + seconds
    while True:
        last_try = time.monotonic() > deadline
        try:
            if value := condition():
                return value
        except AssertionError, OSError:
            if last_try:
                raise
        if last_try:
            raise AssertionError(f"{condition.__qualname__} was still {value!r} after {seconds} s")
        time.sleep(pause)


def run_async(coroutine):
    """Run a coroutine on a thread of its own, as Playwright keeps an event loop on the main one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


class Process:
    """A child process whose output goes to a file. It can be started again after it ends."""

    def __init__(self, command, log_file, **popen_options):
        self.command = [str(word) for word in command]
        self.log_file = log_file
        self.popen_options = popen_options
        self.process = None
        self.ended = False  # By us, as against by itself.

    def start(self):
        self.ended = False
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.popen_options
            )
        return self

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def wait_for(self, condition, seconds=180):
        """Like wait_until, but give up at once, with the log, if the process ends."""

        def alive_and_true():
            if not self.running:
                raise RuntimeError(f"Exited with {self.process.returncode}:\n{self.log[-4000:]}")
            return condition()

        try:
            return wait_until(alive_and_true, seconds)
        except AssertionError as error:
            error.add_note(self.log[-4000:])
            raise

    def wait_exit(self, seconds=120):
        try:
            return self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"Still running after {seconds} s:\n{self.log[-4000:]}") from None

    def kill(self):
        self.ended = True
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self, seconds=60):
        """Send SIGTERM and return the exit status."""
        self.ended = True
        self.process.terminate()
        return self.wait_exit(seconds)
