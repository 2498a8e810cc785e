"""A real Dask scheduler and its worker processes, all on loopback and without dashboards."""

import json
import subprocess
import sys

import psutil
from distributed import Client

from tests.hosting.serving import CHECKOUT, eventually

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class LocalDask:
    def __init__(self, folder):
        self._folder, self._processes, file = folder, [], folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", file)
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    @property
    def workers(self):
        return [process for process in self._processes[1:] if process.poll() is None]

    def replenish(self, count=2):
        """Start workers of one thread until there are so many."""
        eventually(lambda: len(self.client.nthreads()) == len(self.workers))
        for _ in range(count - len(self.workers)):
            alone = "--no-nanny", "--nthreads", "1", "--local-directory", self._folder
            self._start("worker", self.address, *alone)
        eventually(lambda: len(self.client.nthreads()) == count)

    def n_tasks(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def close(self):
        self.client.close()
        for process in [*self.workers, self._processes[0]]:
            process.kill()
            process.wait()

    def _start(self, *words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        self._processes.append(psutil.Popen(command, cwd=CHECKOUT, stderr=subprocess.DEVNULL))
