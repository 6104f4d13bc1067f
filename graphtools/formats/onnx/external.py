"""Weight files beside a model: finding those that it names, and writing new ones."""

from pathlib import Path, PureWindowsPath

from graphtools.errors import FormatError, listing
from graphtools.formats.onnx.descriptors import tensor_descriptor
from graphtools.formats.onnx.storage import Blob, Blobs, file_blob, with_weights
from graphtools.formats.plumbing.protobuf import Message

MAX_MESSAGE_BYTES = 2**31 - 1
_PAGE = 4096


class WeightFiles:
    """The files that one model's tensors lie in, by the location that the model gives."""

    def __init__(self, model: Path | None) -> None:
        self._model = model
        self.paths: dict[str, Path] = {}

    def locate(self, tensor: Message) -> Blob:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = str(entries.get("location", ""))
        if location not in self.paths:
            self.paths[location] = self._find(location, tensor.name)
        offset, length = str(entries.get("offset", 0)), str(entries.get("length", 0))
        if not all(text.isdecimal() and len(text) < 19 for text in (offset, length)):
            raise FormatError(f"weight {tensor.name!r} has offset {offset!r} and length {length!r}; both are counts.")
        size = int(length) or tensor_descriptor(tensor).nbytes or 0
        return file_blob(self.paths[location], int(offset), size, is_external=True)

    def _find(self, location: str, weight: str) -> Path:
        if self._model is None:
            raise FormatError(
                f"weight {weight!r} lies in {location!r:.200}, and a model in memory has no folder."
                " Give the model's path, or load its external data first."
            )
        folder, written = self._model.parent, PureWindowsPath(location)  # which takes either kind of slash
        # Hugging Face's cache links a model and its weights into another folder, side by side.
        allowed = (folder.resolve(), self._model.resolve().parent)
        try:
            # An upload keeps a file's name, but not its folder.
            places = [folder.joinpath(*written.parts), folder / written.name]
            path = next((place for place in places if place.is_file()), places[0])
            is_inside = all(any(map(each.resolve().is_relative_to, allowed)) for each in (places[0], path))
        except (OSError, ValueError, RuntimeError) as error:
            raise FormatError(f"weight {weight!r} lies in {location!r:.200}, which is not a path.") from error
        if written.anchor or not is_inside:
            raise FormatError(
                f"weight {weight!r} lies in {location!r}, outside the model's folder. Save the model with its"
                " weights beside it."
            )
        return path

    def warnings(self) -> list[str]:
        missing = [location for location, path in self.paths.items() if not path.is_file()]
        if not missing:
            return []
        return [f"Weights are missing: no {listing(missing)} beside the model. It can be cut, but not run or exported."]


def weight_file(model: Path) -> Path:
    """Where a written model's external weights go."""
    return model.with_name(f"{model.name}.data")


def write_model(model: Message, blobs: Blobs, path: Path) -> None:
    """External weights stay external; all large ones become so if the model would not fit in one message."""
    offsets: dict[Blob, int] = {}
    end = 0

    def outside(blob: Blob) -> dict[str, str]:
        nonlocal end
        if blob not in offsets:
            # A runtime maps aligned weights instead of copying them.
            offsets[blob] = end + -end % (_PAGE if blob.size >= 16 * _PAGE else 64)
            end = offsets[blob] + blob.size
        return {"location": weight_file(path).name, "offset": str(offsets[blob]), "length": str(blob.size)}

    parts = with_weights(model, blobs, lambda blob: outside(blob) if blob.is_external else None)
    if sum(map(len, parts)) > MAX_MESSAGE_BYTES:
        parts = with_weights(model, blobs, outside)
    with path.open("wb") as file:
        for part in parts:
            file.writelines(part.chunks() if isinstance(part, Blob) else [part])
    if offsets:
        with weight_file(path).open("wb") as file:
            for blob, offset in offsets.items():
                file.write(bytes(offset - file.tell()))
                file.writelines(blob.chunks())
