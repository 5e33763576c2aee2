"""A fixture that redirects the catalogue's downloads to the local server."""

from functools import partial
from urllib.parse import unquote

import pytest
from huggingface_hub import hf_hub_download

from curriculum_debias.config.catalogue import load_catalogue
from curriculum_debias.config.split_sources import fill_placeholder
from curriculum_debias.data import sources

ROW_COUNT = 12  # of every served file


def replace_row_counts(value):
    if not isinstance(value, dict):
        return value
    return {key: ROW_COUNT if key == "rows" else replace_row_counts(each) for key, each in value.items()}


@pytest.fixture
def publishers(server, tmp_path, monkeypatch):
    """Point the catalogue and the Hub's client at the local server. Returns the function from a URL to its file."""
    directory, url = server
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(
        load_catalogue(),
        "tasks",
        replace_row_counts(fill_placeholder(load_catalogue()["tasks"], "https://", f"{url}/")),
    )
    monkeypatch.setitem(load_catalogue(), "checksums", {})
    client = partial(hf_hub_download, endpoint=url, cache_dir=tmp_path / "hub", token=False)
    monkeypatch.setattr(sources, "hf_hub_download", client)

    def get_served_path(source):
        if match := sources.HUB_FILE.fullmatch(source):
            return directory / f"datasets/{match['repo_id']}/resolve/{match['revision'] or 'main'}/{match['filename']}"
        return directory / unquote(source.removeprefix(f"{url}/").partition("?")[0])

    return get_served_path
