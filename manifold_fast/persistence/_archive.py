"""The file of a saved model."""

import io
import json
import os
import secrets
import shutil
import zipfile
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import manifold_fast
from manifold_fast._input.docstrings import plain_signature
from manifold_fast._types import NDArray
from manifold_fast.persistence._tree import Decoder, Encoder

FORMAT = "manifold_fast"
FORMAT_VERSION = 2
_MANIFEST = "model.json"


@plain_signature
def save(model: Any, path: str | os.PathLike[str] | BinaryIO) -> None:
    """Save an estimator, a pipeline or a `NeighborGraph` to one file.

    A named file appears only once it is complete, so a failed write leaves an old one whole.
    Models that place new rows by their neighbours contain their training rows, or codes of them.

    Parameters
    ----------
    model : estimator, Pipeline or NeighborGraph
        Fitted or not. It may not hold a callable, because a saved model contains no code. A
        pipeline may hold our estimators and scikit-learn's scalers.
    path : str, path or binary file
        A file object is left open.

    Examples
    --------
    >>> import tempfile, manifold_fast as mf
    >>> from sklearn.datasets import load_iris
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mf.save(mf.PCA(n_components=2).fit(load_iris().data), f"{folder}/iris.mf")
    ...     mf.load(f"{folder}/iris.mf")
    PCA(n_components=2)
    """
    encoder = Encoder()
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": manifold_fast.__version__,
        "model": encoder.model(model),
    }
    if not isinstance(path, str | os.PathLike):
        _write(_binary(path, "write"), manifest, encoder.arrays)
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():  # The system's own error would name the draft.
        raise FileNotFoundError(f"Cannot save to {os.fspath(path)}: its folder does not exist.")
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            _write(file, manifest, encoder.arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@plain_signature
def load(path: str | os.PathLike[str] | BinaryIO) -> Any:
    """Load what `save` wrote, in this release or an earlier one. No code from the file is run.

    Parameters
    ----------
    path : str, path or binary file
        A file object is left open.

    Raises
    ------
    ValueError
        If the file is damaged, is not a saved model, or is in a newer format.

    Examples
    --------
    >>> import tempfile, manifold_fast as mf
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     mf.save(mf.neighbor_graph([[0.0], [1.0], [3.0]], 1), f"{folder}/graph.mf")
    ...     mf.load(f"{folder}/graph.mf").indices.ravel().tolist()
    [1, 0, 1]
    """
    if isinstance(path, str | bytes | os.PathLike):
        with open(path, "rb") as file:
            return _read(file, os.fsdecode(path))
    stream = _binary(path, "read")
    # A zip file's directory is at its end.
    is_seekable = hasattr(stream, "seekable") and stream.seekable()
    return _read(stream if is_seekable else io.BytesIO(stream.read()), "this file")


def _binary(file: BinaryIO, method: str) -> BinaryIO:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(
            f"path must be a path or a file that is open in binary mode; got {type(file).__name__}."
        )
    return file


def _read(file: BinaryIO, name: str) -> Any:
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = _read_manifest(archive)
            decoder = Decoder(partial(_read_array, archive), manifest["format_version"])
            return decoder.model(manifest["model"])
    except (MemoryError, ImportError):  # The file is sound. Its labels may need pandas.
        raise
    # Damage surfaces as almost any error, from zipfile, json, NumPy or our own checks.
    except Exception as error:
        reason = error if type(error) is ValueError else f"it is damaged or foreign ({error!r})"
        raise ValueError(f"Cannot load {name} as a saved model: {reason}") from error


def _write(file: BinaryIO, manifest: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False))
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    manifest = json.loads(archive.read(_MANIFEST))
    if (
        manifest["format"] != FORMAT
        or manifest["format_version"] % 1
        or manifest["format_version"] < 1
    ):
        raise ValueError("it was not written by manifold_fast.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ValueError(
            f"its format, version {manifest['format_version']}, is newer than this release's, "
            f"{FORMAT_VERSION}. Upgrade manifold_fast to {manifest['written_by']} or later."
        )
    return manifest


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        # The header is read first, so that a damaged one cannot ask for more memory than the file.
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        n_bytes = np.prod(shape, dtype=object) * dtype.itemsize
        if member.tell() + n_bytes != archive.getinfo(name).file_size:
            raise ValueError(f"it is damaged: {name} does not have the size that it states.")
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
