"""A saved model on disk: `model.json` with its recipe, and one archive with everything.

The archive is replaced in one step, and each of its members has a checksum. It holds the training
rows under fixed names, so a release that cannot use the fitted state can always fit it again.
"""

import contextlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cfmeta.algorithms.state import NoState, from_state, to_state
from cfmeta.algorithms.training import Trained
from cfmeta.arrays import Array
from cfmeta.atomic import is_draft, replacing, require_writable, write_atomically
from cfmeta.datasets.dataset import Dataset
from cfmeta.datasets.interactions import Events, Interactions
from cfmeta.errors import InputError
from cfmeta.serving.recipe import Recipe

FORMAT, FORMAT_VERSION = "cfmeta model", 1
DESCRIPTION, ARCHIVE = "model.json", "cfmeta-model.npz"

_COLUMNS = ("users", "items", "values", "times")


def check_folder(folder: Path) -> None:
    """Refuse now a folder that cannot be written, or that holds something other than a model."""
    if not folder.exists():
        require_writable(folder.resolve().parent)
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, and a model needs a folder")
    require_writable(folder)
    if not (folder / ARCHIVE).exists() and not all(map(is_draft, folder.iterdir())):
        try:
            read_recipe(folder)
        except InputError:
            raise InputError(
                f"{folder} holds other files; save the model in a new folder"
            ) from None


def write_model(folder: Path, recipe: Recipe, dataset: Dataset, trained: Trained) -> None:
    check_folder(folder)
    described = {"format": FORMAT, "format_version": FORMAT_VERSION}
    # Defaults are spelt out, since a later release may have others.
    spelt_out = recipe.changed(parameters=recipe.algorithm.model_dump(mode="json"))
    described["recipe"] = spelt_out.model_dump(mode="json", exclude={"options"})
    described["options"] = recipe.options.model_dump(mode="json", exclude_defaults=True)
    try:
        state, arrays = to_state((trained.model, trained.user_codes, trained.item_codes))
    except NoState:
        state, arrays = None, {}
    events = dataset.events
    about: dict[str, Any] = {
        "feedback": events.feedback,
        "scale": events.scale,
        "until": events.until,
    }
    about |= {"definition": recipe.definition, "state": state}
    arrays["about"] = np.frombuffer(json.dumps(described | about).encode(), np.uint8)
    with replacing(folder.resolve() / ARCHIVE) as file:
        np.savez(file, allow_pickle=False, **arrays, **_dataset_arrays(dataset))
    write_atomically(folder / DESCRIPTION, json.dumps(described, indent=2).encode() + b"\n")


def read_recipe(folder: Path) -> Recipe:
    """From `model.json` alone, which holds no user's data."""
    if not (folder / DESCRIPTION).is_file():
        raise InputError(f"{folder} is not a saved model: it has no {DESCRIPTION}")
    with _refusing_damage(folder):
        return _recipe(folder, json.loads((folder / DESCRIPTION).read_bytes()))


class SavedModel:
    """A folder's contents, read whole and checked."""

    def __init__(self, folder: Path) -> None:
        read_recipe(folder)
        with _refusing_damage(folder), zipfile.ZipFile(folder / ARCHIVE) as archive:
            self._arrays = {
                name.removesuffix(".npy"): _read(archive, name) for name in archive.namelist()
            }
            self._about = json.loads(self._arrays["about"].tobytes())
            self.recipe = _recipe(folder, self._about)
            self.dataset = _dataset(self._arrays, self._about)

    @property
    def has_state(self) -> bool:
        return self._about["state"] is not None

    def trained(self, train: Interactions) -> Trained | None:
        """None unless it holds the state that today's code would have fitted."""
        if not self.has_state or self._about["definition"] != self.recipe.definition:
            return None
        try:
            model, user_codes, item_codes = from_state(self._about["state"], self._arrays)
        except (NoState, KeyError):
            return None
        return Trained(model, train, 0.0, user_codes, item_codes)


def _read(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # Reaching the end also compares the checksum.
            raise ValueError(f"{name} is longer than it says")
    return array


def _recipe(folder: Path, described: Any) -> Recipe:
    if not isinstance(described, dict) or described.get("format") != FORMAT:
        raise InputError(f"{folder} is not a model that cfmeta saved")
    if (version := described["format_version"]) > FORMAT_VERSION:
        raise InputError(f"{folder} is a model of the newer format {version}; upgrade cfmeta")
    return Recipe.model_validate(described["recipe"] | {"options": described["options"]})


@contextlib.contextmanager
def _refusing_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:  # A changed byte can raise nearly anything in zipfile and NumPy.
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:120]
        raise InputError(f"{folder} is a damaged model ({cause}); save it again") from None


def _dataset_arrays(dataset: Dataset) -> dict[str, Array]:
    arrays = {"links": dataset.links}
    for name, rows in (("events", dataset.events), ("filtered", dataset.filtered)):
        arrays |= {f"{name}.{column}": getattr(rows, column, None) for column in _COLUMNS}
    for name, ids in (("user_ids", dataset.typed_user_ids), ("item_ids", dataset.typed_item_ids)):
        batch, stream = pa.record_batch({"id": ids}), pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, batch.schema) as writer:
            writer.write(batch)
        arrays[name] = np.frombuffer(stream.getvalue(), np.uint8)
    return {name: array for name, array in arrays.items() if array is not None}


def _dataset(arrays: Mapping[str, Array], about: dict[str, Any]) -> Dataset:
    user_ids, item_ids = (
        pa.ipc.open_stream(pa.py_buffer(arrays[name])).read_next_batch()["id"]
        for name in ("user_ids", "item_ids")
    )

    def rows(name: str) -> Events:
        users, items, values = (arrays[f"{name}.{column}"] for column in _COLUMNS[:3])
        shape = len(user_ids), len(item_ids)
        return Events(users, items, values, *shape, about["feedback"], arrays.get(f"{name}.times"))

    return Dataset(
        replace(
            rows("events"), scale=about["scale"] and tuple(about["scale"]), until=about["until"]
        ),
        user_ids.cast(pa.string()),
        item_ids.cast(pa.string()),
        links=arrays.get("links"),
        user_type=user_ids.type,
        item_type=item_ids.type,
        filtered=rows("filtered") if "filtered.users" in arrays else None,
    )
