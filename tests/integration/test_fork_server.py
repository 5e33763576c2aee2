"""The fork server's substitute for `python` behaves like a process of its own, which other tests rely on."""

import signal
import subprocess

import pytest

from support.fork_server import start_fork_server


def start_script(directory, source, *arguments, **options):
    (directory / "script.py").write_text(f"import os, sys, time\n{source}")
    command = [start_fork_server(), "script.py", *arguments]
    return subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, text=True, **options)


def test_arguments_directory_environment_and_exit_status(tmp_path):
    source = "print(sys.argv[1:], os.getcwd(), os.environ['NAME'], 'HOME' in os.environ); sys.exit(3)"
    process = start_script(tmp_path, source, "a b", env={"NAME": "value"})
    assert (process.communicate()[0], process.returncode) == (f"['a b'] {tmp_path} value False\n", 3)


@pytest.mark.parametrize(
    "signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name
)
def test_signal_terminates_forked_process(tmp_path, signal_number):
    process = start_script(tmp_path, "print('started', flush=True); time.sleep(60); print('survived')")
    assert process.stdout.readline() == "started\n"
    process.send_signal(signal_number)
    assert process.communicate()[0] == ""
    assert process.returncode != 0
