"""Running the command-line tools that check a deployment."""

import json
import subprocess

import yaml

from tests.support.tools import CHECKOUT, require

DEPLOY = CHECKOUT / "deploy"
CHART = DEPLOY / "helm"
REQUIRED_VALUES = {"image": {"repository": "settlement-scorer"}, "kafka": {"broker": "127.0.0.1:9092"}}


def run(program, *args, check=True, **options):
    command = [require(str(program)), *map(str, args)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0 or not check, done.stdout[-4000:] + done.stderr[-4000:]
    return done


def helm(*args, values, **options):
    merged = values | {name: part | values.get(name, {}) for name, part in REQUIRED_VALUES.items()}
    return run("helm", *args, CHART, "--values=-", input=json.dumps(merged), **options)


def render(**values):
    """The chart's objects for the release `scorer` in the namespace `prod`, as lists by kind."""
    objects = {}
    for document in yaml.safe_load_all(helm("template", "--namespace=prod", "scorer", values=values).stdout):
        objects.setdefault(document["kind"], []).append(document)
    return objects
