"""Preparing image tasks, and a small study on them."""

import numpy as np
import pandas as pd

from curriculum_debias.data.prepared import PreparedTask
from support.images import IMAGES, LABELS, encode_png, write_archive, write_images
from support.studies import run_in_process, run_snakemake, save_study


def test_image_study_runs_through_snakemake(tmp_path):
    task = {"image": "image", "label": "label", "train": write_images(tmp_path, "idx").name, "holdout": 0.25}
    study = {
        "study": "images",
        "seeds": [1],
        "tasks": {"plain": task, "permuted": task | {"permute": True}},
        "methods": {"full": {"learning_rate": 0.03}},
        "strategies": {"pruning": {"scores": "own_forgetting"}},
        "train": {"stages": 8, "batch_size": 8, "optimizer": "nesterov", "forgetting": True, "device": "cpu"},
        "grid": [{"tasks": "plain", "backbones": "cnn", "methods": "full", "strategies": "pruning"}],
    }
    save_study(tmp_path, study)
    run_snakemake(tmp_path)
    assert pd.read_csv(tmp_path / "results/images/tables/main.csv")["dev (ID)"].tolist()[:2] == [100, 100]
    assert "Examples of plain" in (tmp_path / "results/images/report.html").read_text()
    study["grid"][0]["tasks"] = "permuted"
    run_in_process(tmp_path, study, ["prepare"])
    plain, permuted = (
        PreparedTask.open(tmp_path / "results/images/data" / name).load_pixels().values.reshape(60, -1).T.tolist()
        for name in study["tasks"]
    )
    assert plain != permuted
    assert sorted(plain) == sorted(permuted)  # all images have the same permutation


def test_image_holdout_is_stratified_and_overlap_is_removed(tmp_path):
    files = {
        f"{label}/{row}.png": encode_png(image) for row, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True))
    }
    write_archive(tmp_path / "train.tar.gz", files)
    write_archive(tmp_path / "hard.tar.gz", dict(list(files.items())[:12]))
    task = {"image": "image", "label": "label", "train": "train.tar.gz", "holdout": 0.25}
    study = {"study": "s", "tasks": {"t": task | {"ood": {"hard": "hard.tar.gz"}}}}
    study["grid"] = [{"tasks": "t", "backbones": "cnn", "methods": "full", "strategies": "vanilla"}]
    run_in_process(tmp_path, study, ["prepare"])
    splits = PreparedTask.open(tmp_path / "results/s/data/t").splits
    assert splits["train"]["overlap"] == {"rows": {"hard": 12}, "removed": True}
    labels, counts = np.unique(LABELS[12:], return_counts=True)
    assert splits["dev"]["label_counts"] == dict(zip(map(str, labels), counts / 4, strict=True))
