"""`export`: a finished run's model, in a directory that needs nothing from this package."""

import logging
from pathlib import Path

from curriculum_debias.cli.stored_models import StoredModel
from curriculum_debias.errors import StudyError
from curriculum_debias.storage.files import write_atomically
lazy from curriculum_debias.models.export import export_classifier

PROBE_TEXTS = ("The export is checked on this [SEP] sentence, and on the next.", "Both must give equal probabilities!")

log = logging.getLogger(__name__)


def export_model(run: Path, output_directory: Path) -> None:
    model, destination = StoredModel(run), output_directory.resolve()
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise StudyError(f"{output_directory}: the output directory must be new or empty")
    if destination == Path.cwd():  # the finished export is renamed into place
        raise StudyError(f"{output_directory}: the output directory must not be the working directory")
    model.load_weights()
    probe = PROBE_TEXTS[: len(model.description["text"])]
    _, (expected_logits,) = model.compute_logits([probe])
    with write_atomically(destination) as temporary_path:
        backbone_directory = model.find_backbone_directory()
        export_classifier(model.classifier, model.directory, backbone_directory, temporary_path, probe, expected_logits)
    log.info(f"Exported the model to {output_directory}; {output_directory / 'README.md'} says how to load it")
