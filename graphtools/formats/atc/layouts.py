"""Device layouts, and the logical tensor behind one."""

import re

from graphtools.model import AttrValue, Descriptor


def layout_name(descriptor: Descriptor) -> str:
    """Without the groups that may follow a colon. A descriptor that names no layout is ND."""
    name = (descriptor.layout or "").partition(":")[0]
    return "ND" if name in ("", "RESERVED", "FORMAT_RESERVED") else name


def is_device_layout(descriptor: Descriptor) -> bool:
    """Whether the tensor is padded and tiled for the chip, as in NC1HWC0 or FRACTAL_NZ."""
    return bool(re.search("C0|FRACTAL", layout_name(descriptor)))


def origin_of(descriptor: Descriptor) -> Descriptor | None:
    """The tensor as the framework knew it, with the same dtype, if the file records that.

    >>> origin = {"origin_format": "NCHW", "origin_shape": [1, 3, 8, 8]}
    >>> print(origin_of(Descriptor("", "float16", (1, 1, 8, 8, 16), "NC1HWC0", origin)))
    float16[1, 3, 8, 8] NCHW
    """
    attrs = descriptor.attrs
    layout, dims = attrs.get("origin_format"), attrs.get("origin_shape")
    if not isinstance(layout, str) or not isinstance(dims, list) or "RESERVED" in layout:
        return None
    if not attrs.get("origin_shape_initialized", bool(dims)) or not all(isinstance(dim, int) for dim in dims):
        return None
    kept: dict[str, AttrValue] = {name: attrs[name] for name in attrs if name.startswith("origin_")}
    if ranges := kept.get("origin_shape_range"):
        kept["shape_range"] = ranges
    origin = Descriptor(descriptor.name, descriptor.dtype, None if dims == [-2] else tuple(dims), layout, kept)
    return None if is_device_layout(origin) else origin
