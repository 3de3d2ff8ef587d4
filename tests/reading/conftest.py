from pathlib import Path

import pytest

from cluseq_cli.core.settings import ReadOptions
from cluseq_cli.reading.inputs import Inputs


@pytest.fixture
def saved(tmp_path, monkeypatch):
    """Save text or bytes exactly as given, and return the file's name."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="input"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


@pytest.fixture
def read(saved):
    def read_all(content, preset="auto", name="input", **options):
        return Inputs([saved(content, name)], preset, ReadOptions(**options)).read_all()

    return read_all
