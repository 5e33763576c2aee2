"""Labelled images: the Hub's Parquet, MNIST's idx files, or a tar archive with one directory for each label."""

import io
import math
import struct
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow.parquet as pq
from PIL import Image

from curriculum_debias.config.settings import SplitConfig
from curriculum_debias.data.readers import UNREADABLE, read_columns
from curriculum_debias.data.readers.columns import find_column_indices
from curriculum_debias.data.readers.files import check_not_placeholder, read_bytes, read_within_limit
from curriculum_debias.errors import StudyError

MIN_SIDE, MAX_SIDE = 16, 256
MAX_PIXEL_BYTES = 10**9
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg")


def read_images(path: Path, split: SplitConfig) -> tuple[np.ndarray, list[str]]:
    """[image, row, column, channel] as uint8, and the labels."""
    name = path.name.lower()
    reader = _read_parquet if name.endswith(".parquet") else _read_idx if "images-idx3" in path.name else _read_archive
    images: list[np.ndarray] = []
    labels = []
    try:
        check_not_placeholder(path)
        for image, label in reader(path, split):
            if images and image.shape[:2] != images[0].shape[:2]:
                raise StudyError(f"{path}, image {len(images) + 1}: its size differs from that of the first image")
            if image.size * len(images) > MAX_PIXEL_BYTES:
                raise StudyError(f"{path}: its pixels are over the limit of {MAX_PIXEL_BYTES // 10**9} GB")
            images.append(image)
            labels.append(label)
    except tarfile.TarError as error:
        raise StudyError(f"{path}: images are read from Parquet, an idx file or a complete tar archive") from error
    except (*UNREADABLE, struct.error, Image.DecompressionBombError) as error:
        raise StudyError(f"{path}, image {len(images) + 1}: cannot be read: {error}") from error
    if not images:
        raise StudyError(f"{path}: it contains no images" + (f" in a directory {split.folder}" if split.folder else ""))
    if split.rows not in (None, len(images)):
        raise StudyError(f"{path}: {len(images):,} images where {split.rows:,} were expected")
    shape = max(image.shape for image in images)  # greyscale images are broadcast to RGB
    return np.stack([np.broadcast_to(image, shape) for image in images]), labels


def _check_size(location: object, *sides: int) -> None:
    if not MIN_SIDE <= min(sides) <= max(sides) <= MAX_SIDE:
        raise StudyError(f"{location}: an image's sides must be from {MIN_SIDE} to {MAX_SIDE} pixels, not {sides}")


def _decode_image(location: object, image: Image.Image) -> np.ndarray:
    _check_size(location, *image.size)
    return np.atleast_3d(np.asarray(image.convert("L" if image.mode in ("1", "L", "LA") else "RGB")))


def _read_parquet(path: Path, split: SplitConfig) -> Iterator[tuple[np.ndarray, str]]:
    file = pq.ParquetFile(path)
    column = file.schema_arrow.names[find_column_indices(str(path), file.schema_arrow.names, split.text)[0]]
    cells = (cell for batch in file.iter_batches(1000, columns=[column]) for cell in batch[column].to_pylist())
    for cell, (row, [label]) in zip(cells, read_columns(path, [split.label]), strict=True):
        content = cell.get("bytes") if isinstance(cell, dict) else cell
        if not isinstance(content, bytes):
            raise StudyError(f"{path}, row {row}: the column {column!r} contains no image")
        yield _decode_image(f"{path}, row {row}", Image.open(io.BytesIO(content))), label


def _read_idx(path: Path, split: SplitConfig) -> Iterator[tuple[np.ndarray, str]]:
    images = _read_idx_array(path, 3)
    labels = _read_idx_array(path.with_name(path.name.replace("images-idx3", "labels-idx1")), 1)
    _check_size(path, *images.shape[1:])
    if len(images) != len(labels):
        raise StudyError(f"{path}: it has {len(images):,} images, and its label file {len(labels):,} labels")
    return zip(images[..., None], map(str, labels), strict=True)


def _read_idx_array(path: Path, dimensions: int) -> np.ndarray:
    content = read_bytes(path)
    magic, *shape = struct.unpack_from(f">{dimensions + 1}I", content)
    values = np.frombuffer(content, np.uint8, offset=4 * (dimensions + 1))
    if magic != 0x800 + dimensions or len(values) != math.prod(shape):
        raise StudyError(f"{path}: it is not a complete idx file of unsigned bytes")
    return values.reshape(shape)


def _read_archive(path: Path, split: SplitConfig) -> Iterator[tuple[np.ndarray, str]]:
    with tarfile.open(path) as archive:
        for member in archive:
            name = PurePosixPath(member.name)
            is_image = member.isfile() and name.suffix.lower() in IMAGE_SUFFIXES and not name.name.startswith(".")
            if is_image and split.folder in (None, *name.parts[:-2]) and (file := archive.extractfile(member)):
                if not name.parent.name:
                    raise StudyError(f"{path}: {name} is in no directory, so it has no label")
                yield (
                    _decode_image(f"{path}, {name}", Image.open(io.BytesIO(read_within_limit(path, file)))),
                    name.parent.name,
                )
