"""Synthetic images of two classes, and the file formats that store them."""

import gzip
import io
import struct
import tarfile

import numpy as np
import pandas as pd
from PIL import Image

LABELS = np.arange(60) % 2
IMAGES = np.random.default_rng(0).integers(0, 100, (60, 16, 16), np.uint8)
IMAGES[LABELS == 1, :8] += 150


def encode_png(image):
    Image.fromarray(image).save(file := io.BytesIO(), "png")
    return file.getvalue()


def write_archive(path, members):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


def write_images(directory, kind):
    if kind == "archive":
        members = {
            f"set/train/{label}/{index}.PNG": encode_png(image)
            for index, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True))
        }
        ignored_members = {
            "set/train/0/._0.png": b"mac",
            "set/train/0/.DS_Store": b"",
            "set/test/0/0.png": encode_png(IMAGES[0]),
        }
        return write_archive(directory / "images.tar.gz", members | ignored_members)
    if kind == "parquet":
        cells = [{"bytes": encode_png(image), "path": None} for image in IMAGES]
        pd.DataFrame({"image": cells, "label": LABELS}).to_parquet(directory / "images.parquet")
        return directory / "images.parquet"
    (directory / "a-labels-idx1-ubyte.gz").write_bytes(
        gzip.compress(struct.pack(">2I", 2049, 60) + LABELS.astype("u1").tobytes())
    )
    (directory / "a-images-idx3-ubyte.gz").write_bytes(
        gzip.compress(struct.pack(">4I", 2051, 60, 16, 16) + IMAGES.tobytes())
    )
    return directory / "a-images-idx3-ubyte.gz"
