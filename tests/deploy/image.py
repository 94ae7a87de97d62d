"""The Dockerfile's steps, carried out in a plain folder, since the tests have no container engine."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from tests.deploy.programs import DEPLOY, run
from tests.support.tools import CHECKOUT, Process, lacking

IS_ROOT = os.geteuid() == 0


def python_for_anyone():
    """An interpreter that the image's user may run. One under root's home is closed to it."""
    python = Path(sys.executable).resolve()
    if not IS_ROOT or all(folder.stat().st_mode & 1 for folder in python.parents):
        return python
    return lacking("a Python that users other than root can run")


def wheels_built_here():
    """On a system older than the image's, uv has had to build some wheels, which pip need not do again."""
    cache = Path(run("uv", "cache", "dir", "--color=never").stdout.strip())
    return " ".join(str(wheel.parent) for wheel in cache.glob("sdists-*/pypi/*/*/*/*.whl"))


class Image:
    """`root` stands for `/`."""

    def __init__(self, root):
        self.root, self.env = root, {}
        root.chmod(0o755)
        run("uv", "venv", "--seed", "--python", python_for_anyone(), root / "base")
        builder = os.environ | {
            "PATH": f"{root}/base/bin:{os.environ['PATH']}",
            "PIP_FIND_LINKS": wheels_built_here(),
        }
        text = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "")
        for instruction, argument in re.findall(r"^([A-Z]+) (.*)", self.relocate(text), re.MULTILINE):
            match instruction:
                case "WORKDIR":
                    workdir = Path(argument)
                    workdir.mkdir()
                case "COPY" if argument.startswith("--from="):
                    shutil.rmtree(workdir)  # The last stage has none of the sources.
                case "COPY":
                    copy(*argument.split(), workdir=workdir)
                case "RUN":
                    script = argument if IS_ROOT else re.sub(r" -[og] \d+", "", argument)
                    run(
                        "sh", "-c", script, env=builder, cwd=workdir if workdir.exists() else root, umask=0o22
                    )
                case "ENV":
                    self.env |= dict(pair.split("=") for pair in argument.split())
                case "USER":
                    self.user = [int(number) for number in argument.split(":")]
                case "ENTRYPOINT":
                    self.entrypoint = json.loads(argument)
                case "CMD":
                    self.command = json.loads(argument)
                case _:
                    assert instruction in ("FROM", "EXPOSE"), f"{instruction} is not carried out here"

    def relocate(self, text):
        return re.sub(r"(?<![\w.])/(opt|build|data)\b", lambda path: f"{self.root}{path[0]}", text)

    def start(self, log_file, port, args=None, env=None, user=None):
        """Run with only the image's and the given variables, and on loopback, where a container has its own network."""
        env = self.env | (env or {})
        assert env["SCORER_HOST"] == "0.0.0.0"
        uid, gid = user or self.user
        assert uid != 0
        process = Process(
            [*self.entrypoint, *(args or self.command)],
            log_file,
            env=env | {"SCORER_HOST": "127.0.0.1", "SCORER_PORT": str(port)},
            cwd=self.root,
            **({"user": uid, "group": gid, "extra_groups": []} if IS_ROOT else {}),
        )
        return process.start()


def copy(*paths, workdir):
    *patterns, target = paths
    admitted = (CHECKOUT / ".dockerignore").read_text().split()
    for pattern in patterns:
        assert f"!{pattern}" in admitted, f".dockerignore keeps {pattern} out of the build"
        for source in CHECKOUT.glob(pattern):
            (shutil.copytree if source.is_dir() else shutil.copy)(source, workdir / target)
