import copy
import os
import shutil
import threading
import zlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from support.publishers import publishers as publishers
from support.studies import ROOT, create_small_study, run_snakemake, save_study
from support.tiny_models import ARCHITECTURES, create_backbone

os.environ["OMP_NUM_THREADS"] = "1"  # with tiny models, more threads only add synchronization


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    return {name: create_backbone(tmp_path_factory.mktemp(name), name) for name in ARCHITECTURES}


@pytest.fixture(scope="session")
def real_data():
    directory = ROOT.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip(f"the real data sets may not be redistributed, and {directory} is absent")
    return directory


@pytest.fixture(scope="session")
def completed_study(tmp_path_factory, backbones):
    """The directory and config of a small study that Snakemake has run. Tests that modify it use `study_copy`."""
    directory = tmp_path_factory.mktemp("completed_study")
    study = create_small_study(directory, backbones["bert"], seeds=[1, 2])
    save_study(directory, study)
    run_snakemake(directory)
    return directory, study


@pytest.fixture
def study_copy(completed_study, tmp_path):
    directory, study = completed_study
    return shutil.copytree(directory, tmp_path / "study", symlinks=True), copy.deepcopy(study)


@pytest.fixture
def server(tmp_path):
    """A directory and the URL that serves it. A file whose name contains `cut` is truncated to half its length."""
    directory = tmp_path / "served"
    directory.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, target):
            content = source.read()
            target.write(content[: len(content) // 2] if "cut" in Path(self.path).name else content)

        def end_headers(self):
            self.send_header("X-Repo-Commit", "0" * 40)  # huggingface_hub requires these two headers
            self.send_header("ETag", f'"{zlib.crc32(self.path.encode())}"')
            super().end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=directory)) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield directory, f"http://127.0.0.1:{http.server_port}"
        http.shutdown()
