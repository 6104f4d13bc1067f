"""Names made shorter where they are alike, and never where they differ."""

from collections.abc import Sequence
from itertools import pairwise
from os.path import commonprefix

_LONGEST_SHORT_NAME, _LEAST_SHARED = 24, 8


def short_names(names: Sequence[str]) -> tuple[str, list[str]]:
    """The name scope that all the names lie in, if it is worth saying only once, and the names without it.

    >>> short_names(["/encoder/layer.3/attention/Add", "/encoder/layer.30/attention/Add"])
    ('/encoder/', ['…/layer.3/attention/Add', '…/layer.30/attention/Add'])
    """
    distinct, shared = {without_repeats(name) for listed in names for name in listed.split(", ")} - {""}, ""
    if len(distinct) > 1 and max(map(len, distinct)) > _LONGEST_SHORT_NAME:
        shared = _shared_path(*(name.partition("…")[0] for name in distinct))
        shared = shared if len(shared) >= _LEAST_SHARED and " " not in shared else ""

    def short(name: str) -> str:
        name = without_repeats(name)
        return "…/" + name[len(shared) :] if shared and name.startswith(shared) else name

    shorts = [", ".join(map(short, listed.split(", "))) for listed in names]
    return (shared, shorts) if len(set(shorts)) == len(set(names)) else ("", list(names))


def without_repeats(name: str) -> str:
    """GE names a fused node by joining the names of its originals, which repeats their name scopes.

    >>> without_repeats("resnet_v1/unit_6/conv/Conv2Dresnet_v1/unit_6/addresnet_v1/unit_7/Quant")
    'resnet_v1/unit_6/conv/Conv2D…/add…/unit_7/Quant'
    """
    root = name[: name.find("/", 1) + 1]
    if len(root) < _LEAST_SHARED or " " in root:
        return name
    parts = name.split(root)[1:]
    later = (part[len(_shared_path(earlier, part)) :] for earlier, part in pairwise(parts))
    return "…/".join([root + parts[0], *later])


def _shared_path(*names: str) -> str:
    start = commonprefix(names)  # noqa: RUF071
    return start[: start.rfind("/") + 1]
