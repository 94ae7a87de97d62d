"""`meter.py FILE COMMAND...` runs a command, then writes its wall seconds, CPU seconds and peak bytes."""

import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

started = time.perf_counter()
child = subprocess.Popen(sys.argv[2:])
# An alarm, since waiting with a timeout polls and would blur short runs.
signal.signal(signal.SIGALRM, lambda *_: child.kill())
signal.alarm(400)
status = child.wait()
seconds = time.perf_counter() - started
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
Path(sys.argv[1]).write_text(f"{seconds} {usage.ru_utime + usage.ru_stime} {1024 * usage.ru_maxrss}")
sys.exit(status)
