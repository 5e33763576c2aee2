"""A parsed split in temporary files, which can be iterated repeatedly with bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from curriculum_debias.data.examples import Examples
from curriculum_debias.data.row_keys import index_texts


@dataclass
class StagedExamples:
    files: list[Path]
    index: pd.DataFrame  # of the examples that are kept (see `selection`), labelled by their position in the file

    def __iter__(self) -> Iterator[pd.DataFrame]:
        start = 0
        for file in self.files:
            chunk = pd.read_feather(file)
            chunk.index += start
            start += len(chunk)
            first_index, end_index = self.index.index.searchsorted([chunk.index[0], start])
            if end_index > first_index:
                yield chunk.loc[self.index.index[first_index:end_index]]


def stage_examples(examples: Examples, directory: Path) -> StagedExamples:
    directory.mkdir()
    files, indexes = [], []
    for number, chunk in enumerate(examples):
        files.append(directory / str(number))
        chunk.reset_index(drop=True).to_feather(files[-1])
        indexes.append(index_texts(chunk))
    return StagedExamples(files, pd.concat(indexes, ignore_index=True))
