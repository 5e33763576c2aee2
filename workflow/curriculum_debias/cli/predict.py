"""`predict`: a finished run's prediction for each row of a file."""

import csv
import logging
import sys
from itertools import chain
from pathlib import Path

lazy from scipy.special import softmax

from curriculum_debias.cli.stored_models import StoredModel
from curriculum_debias.data.examples import iterate_chunks
from curriculum_debias.data.readers import read_columns
from curriculum_debias.data.sources import open_local_copy
from curriculum_debias.storage.spreadsheets import escape_spreadsheet_cell

CHUNK_ROWS = 4096

log = logging.getLogger(__name__)


def predict_file(run: Path, source: str, text: list[str] | None, encoding: str | None = None) -> None:
    model = StoredModel(run)
    text_columns = model.get_text_columns(text)
    with open_local_copy(source) as path:
        chunks = iterate_chunks(read_columns(path, text_columns, encoding), CHUNK_ROWS)
        first_chunk = next(chunks, [])  # a bad file is refused before the seconds that the model takes to load
        model.load_weights()
        labels = list(map(escape_spreadsheet_cell, model.labels))
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(["row", "prediction", *(f"p_{label}" for label in model.labels)])
        row_count = empty_count = 0
        for chunk in chain([first_chunk], chunks):
            indices, logits = model.compute_logits(chunk)
            output_rows = [[""] * (1 + len(labels))] * len(chunk)
            for index, predicted, values in zip(indices, logits.argmax(1), softmax(logits, 1).tolist(), strict=True):
                output_rows[index] = [labels[predicted], *(f"{value:.6f}" for value in values)]
            writer.writerows([index, *cells] for index, cells in enumerate(output_rows, row_count))
            row_count, empty_count = row_count + len(chunk), empty_count + len(chunk) - len(indices)
    if empty_count:
        log.warning(f"{source}: {empty_count:,} of {row_count:,} rows have no text, and so no prediction")
