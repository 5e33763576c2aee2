"""Images in tar archives, Parquet and idx files."""

import numpy as np
import pytest

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data.readers.images import read_images
from curriculum_debias.errors import StudyError
from support.images import IMAGES, LABELS, encode_png, write_archive, write_images


def read_image_file(path, directory=None):
    return read_images(path, SplitConfig(str(path), ["image"], "label", folder=directory))


@pytest.mark.parametrize("kind", ["archive", "parquet", "idx"])
def test_formats_yield_same_images_and_truncated_file_is_rejected(tmp_path, kind):
    images, labels = read_image_file(path := write_images(tmp_path, kind), "train")
    assert (images[..., 0] == IMAGES).all()
    assert labels == list(map(str, LABELS))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(StudyError, match=path.name):
        read_image_file(path)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (
            {"a/0.png": encode_png(IMAGES[0]), "b/0.png": encode_png(np.zeros((20, 16), "u1"))},
            "image 2: its size differs",
        ),
        ({"a/0.png": encode_png(np.zeros((900, 16), "u1"))}, "sides must be from 16 to 256"),
        ({"a/0.png": b"text"}, "image 1: cannot be read"),
        ({"0.png": encode_png(IMAGES[0])}, "it has no label"),
        ({"a/notes.txt": b""}, "it contains no images"),
    ],
    ids=range(5),
)
def test_invalid_image_is_reported(tmp_path, members, message):
    with pytest.raises(StudyError, match=message):
        read_image_file(write_archive(tmp_path / "images.tar.gz", members))


def test_upstream_mnist_file(real_data):
    images, labels = read_image_file(real_data / "mnist/t10k-images-idx3-ubyte.gz")
    assert (images.shape, labels[:5], labels.count("1")) == ((10_000, 28, 28, 1), list("72104"), 1135)
