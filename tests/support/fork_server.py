"""A substitute for the `python` executable that forks from a server, in which the dependencies are already imported.

A job spends seconds on importing torch and transformers, and milliseconds on a tiny model. The forked process has the
caller's arguments, working directory, environment and standard streams, and imports the package itself. The substitute
is its `sys.executable`, so the jobs of a forked Snakemake are forked too. Tests of imports must use the real `python`.
"""

import contextlib
import gc
import importlib
import json
import multiprocessing
import os
import runpy
import shlex
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

PRELOADED_MODULES = [
    "jinja2",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_pdf",
    "matplotlib.figure",
    "pandas",
    "peft",
    "pyarrow.dataset",
    "pyarrow.parquet",
    "pydantic.main",
    "scipy.stats",
    "sklearn.feature_extraction.text",
    "sklearn.linear_model",
    "snakemake.cli",
    "snakemake.workflow",
    "snakemake_executor_plugin_slurm",
    "torch._dynamo",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.models.bert.modeling_bert",
]


@cache
def start_fork_server():
    """Return the path of the substitute executable. The server exits when this process does."""
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    server = subprocess.Popen([sys.executable, "-P", __file__], env=environment, stdout=subprocess.PIPE, text=True)
    with server.stdout:
        executable = server.stdout.readline().strip()
    assert executable, "the fork server did not start"
    return Path(executable)


def run_program(request, descriptors):
    """Do what `python [-P] (-m MODULE | SCRIPT) ARGUMENT...` does."""
    os.setpgid(0, 0)
    for target, descriptor in enumerate(descriptors):
        os.dup2(descriptor, target)
    os.chdir(request["directory"])
    os.environ.clear()
    os.environ.update(request["environment"])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.modules["numpy"].random.seed()  # equal generator states in all processes would hide a missing seed
    sys.modules["torch"].default_generator.seed()
    sys.path[:0] = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    match request["arguments"]:
        case ["-P", "-m", module, *arguments] | ["-m", module, *arguments]:
            sys.argv = [module, *arguments]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case arguments:
            sys.argv = arguments
            runpy.run_path(arguments[0], run_name="__main__")


class RequestHandler(socketserver.StreamRequestHandler):
    def handle(self):
        _, descriptors, *_ = socket.recv_fds(self.request, 1, 3)
        request = json.loads(self.rfile.readline())
        process = multiprocessing.get_context("fork").Process(target=run_program, args=[request, descriptors])
        process.start()
        with contextlib.suppress(PermissionError):  # the child has set its group and called `exec`
            os.setpgid(process.pid, process.pid)  # the first signal may arrive before the child has set it
        threading.Thread(target=self.forward_signals, args=[process.pid], daemon=True).start()
        process.join()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(b"%d\n" % process.exitcode)

    def forward_signals(self, process_group):
        """A client that disconnects early has been killed."""
        with contextlib.suppress(ProcessLookupError):
            with contextlib.suppress(ConnectionError):
                for line in self.rfile:
                    os.killpg(process_group, int(line))
            os.killpg(process_group, signal.SIGKILL)

    def finish(self):
        """Closing `rfile` would wait for `forward_signals`."""


def serve_requests(directory):
    gc.disable()
    for module in PRELOADED_MODULES:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    sys.dont_write_bytecode = False  # or each process compiles the package again
    address, executable = str(directory / "socket"), directory / "python"
    client_command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("fork_client.py")), address]
    executable.write_text(f'#!/bin/sh\nexec {shlex.join(client_command)} "$@"\n')
    executable.chmod(0o700)
    sys.executable = str(executable)
    parent_id = os.getppid()
    with socketserver.ForkingUnixStreamServer(address, RequestHandler) as server:
        print(executable, flush=True)
        server.timeout = 0.2
        while os.getppid() == parent_id:
            server.handle_request()
            server.collect_children()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        serve_requests(Path(temporary_directory))
    os._exit(0)  # unloading torch takes a second
