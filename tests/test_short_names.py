import random

from graphtools import load
from graphtools.navigation.short_names import short_names
from tests.corpus import CORPUS, needs_corpus


def test_names_that_differ_still_differ():
    parts = ["long_root/", "layer.1/", "layer.10/", "attention/", "Add", "…/", ", "]
    for seed in range(500):
        chance = random.Random(seed)
        names = ["long_root/" + "".join(chance.choices(parts, k=chance.randint(0, 6))) for _ in range(6)]
        _, shorts = short_names(names)
        assert len(set(shorts)) == len(set(names))
        assert all(len(short) <= len(name) for short, name in zip(shorts, names, strict=True))


@needs_corpus
def test_fused_names_lose_their_repeats_and_keep_their_ends():
    names = [node.name for node in load(CORPUS / "ascend" / "atc_tf_resnet50_quantized.json").nodes]
    _, shorts = short_names(names)
    assert max(map(len, shorts)) < max(map(len, names)) * 0.6
    assert [short.rpartition("/")[2] for short in shorts] == [name.rpartition("/")[2] for name in names]


def test_only_a_plain_name_scope_is_said_once_for_lists_of_fused_names():
    fused = "network/block/conv/Conv2Dnetwork/block/add/Add"
    assert short_names([f"{fused}:0, network/block/next:0", f"{fused}:1"]) == (
        "network/block/",
        ["…/conv/Conv2D…/add/Add:0, …/next:0", "…/conv/Conv2D…/add/Add:1"],
    )
