"""Where things run: the measured process on one core, and servers and this harness on another."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from tests.support.kafka import Kafka
from tests.support.tools import Process, wait_until
from tests.support.workers import Worker

ROUNDS = 3
PATIENCE_SECONDS = 400
CORES = sorted(os.sched_getaffinity(0))
MEASURED_CORE, SERVER_CORE = CORES[0], CORES[-1]
SCORER = [sys.executable, "-m", "scorer"]
PEER_FOLDER = Path(__file__).with_name("peers")
Run = dict[str, float]


@dataclass(frozen=True)
class Lab:
    scale: float
    folder: Path

    def size(self, full: int) -> int:
        return round(full * self.scale)

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.folder))

    def kafka(self) -> Kafka:
        return Kafka(self.new_folder())

    def worker(self, env: dict[str, str] | None = None) -> Worker:
        return Worker(self.new_folder() / "worker", env=env)

    def run_to_end(self, command: list[Any]) -> tuple[Run, bytes]:
        """Time a whole process, and return what it printed."""
        folder = self.new_folder()
        # A child's peak memory starts from its parent's, so a small process goes in between.
        meter = [sys.executable, "-S", Path(__file__).with_name("meter.py"), folder / "usage"]
        done = subprocess.run([*meter, *pinned(command)], stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode:
            raise RuntimeError(f"{command[:4]} exited with {done.returncode}: {done.stderr[-2000:].decode()}")
        seconds, cpu, peak = map(float, (folder / "usage").read_text().split())
        return {"seconds": seconds, "cpu_seconds": cpu, "peak_bytes": peak}, done.stdout


def pinned(command: list[Any], core: int = MEASURED_CORE) -> list[str]:
    return ["taskset", "-c", str(core), *map(str, command)]


@contextmanager
def running[P: Process](process: P, core: int = MEASURED_CORE) -> Iterator[P]:
    command = process.command
    process.command = pinned(command, core)
    try:
        yield process.start()
    finally:
        process.kill()
        process.command = command


def watch[T](process: Process, condition: Callable[[], T], pause: float = 0.01) -> T:
    """Poll closely enough to time with, and give up at once if the process has ended."""

    def check() -> T:
        if not process.running:
            raise RuntimeError(f"Exited with {process.process.returncode}:\n{process.log[-3000:]}")
        return condition()

    try:
        return wait_until(check, PATIENCE_SECONDS, pause)
    except AssertionError as error:
        raise TimeoutError(f"Gave up on {condition}:\n{process.log[-3000:]}") from error


@cache
def script(path: Path) -> tuple[str, str]:
    """The command for a script that lists its own dependencies, once uv has built its environment."""
    subprocess.run(["uv", "sync", "--quiet", "--script", path], check=True)
    python = subprocess.check_output(["uv", "python", "find", "--script", path], text=True).strip()
    return python, str(path)


def alternate(contenders: dict[str, Callable[[], Run]]) -> dict[str, list[Run]]:
    """Run each contender in turn, round after round, so that a slow spell hits them all."""
    runs: dict[str, list[Run]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            runs[name].append(contender())
            print(f"  {name}:", *(f"{key}={value:.4g}" for key, value in runs[name][-1].items()), flush=True)
    return runs


def timed[T](action: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    value = action()
    return time.perf_counter() - started, value


def cpu_seconds(process: Process) -> float:
    after_name = Path(f"/proc/{process.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(after_name[11]) + int(after_name[12])) / os.sysconf("SC_CLK_TCK")


def counter(process: Process, file: str, name: str) -> int:
    """A `name: number` line of one of the kernel's files about a process."""
    return int(Path(f"/proc/{process.process.pid}/{file}").read_text().partition(f"{name}:")[2].split()[0])


def resident_bytes(process: Process, peak: bool = False) -> int:
    return 1024 * counter(process, "status", "VmHWM" if peak else "VmRSS")
