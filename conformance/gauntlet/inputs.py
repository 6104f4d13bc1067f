"""Realistic inputs: sentences, photographs and speech, eight of each."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
import skimage
from huggingface_hub import hf_hub_download
from scipy.signal import resample_poly
from transformers import AutoTokenizer, WhisperFeatureExtractor

from benchmarks.models import MODELS, model_path
from conformance.gauntlet.cache import Feeds

SENTENCES = (
    "The ferry left the harbour an hour late because of the thick morning fog.",
    "She planted tomatoes, beans and a row of sunflowers along the southern wall.",
    "Prices rose by three percent last year, while wages hardly moved at all.",
    "Could you tell me how to get from the station to the old town on foot?",
    "The committee will publish its report on the bridge collapse next Tuesday.",
    "Heat the oil in a heavy pan, then add the onions and stir until they are soft.",
    "A comet that was last seen in 1986 will be visible again in the summer of 2061.",
    "Nobody in the village could remember a winter as long and as cold as this one.",
)
_PHONEMES = (
    "ðə fˈɛɹi lˈɛft lˈeɪt.",  # noqa: RUF001
    "ʃiː plˈæntᵻd bˈiːnz.",  # noqa: RUF001
    "pɹˈaɪsᵻz ɹˈoʊz.",  # noqa: RUF001
    "wˈɛɹ ɪz ðə stˈeɪʃən?",  # noqa: RUF001
    "ðə bɹˈɪdʒ ɪz ˈoʊld.",  # noqa: RUF001
    "hˈiːt ðɪ ˈɔɪl.",  # noqa: RUF001
    "ɐ kˈɑːmɪt kˈeɪm.",  # noqa: RUF001
    "wˈɪntɚ wʌz kˈoʊld.",  # noqa: RUF001
)
_PHOTOGRAPHS = ("astronaut", "chelsea", "coffee", "rocket", "hubble_deep_field", "camera", "coins", "brick")
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_PIPER_RATE, _WHISPER_RATE = 22050, 16000


def sentences(repository: str, names: tuple[str, ...] = ("input_ids", "attention_mask")) -> list[Feeds]:
    """Batches of two: a sentence, and the start of another, which is padded."""
    tokenizer = AutoTokenizer.from_pretrained(repository)
    pairs = ([text, " ".join(SENTENCES[n - 1].split()[:8])] for n, text in enumerate(SENTENCES))
    batches = (tokenizer(pair, padding=True, return_tensors="np") for pair in pairs)
    return [{name: batch[name].astype("int64") for name in names} for batch in batches]


def photographs(size: int) -> list[Feeds]:
    return [{"pixel_values": _pixels(getattr(skimage.data, name)(), size)} for name in _PHOTOGRAPHS]


def _pixels(image: Any, size: int) -> Any:
    coloured = image if image.ndim == 3 else skimage.color.gray2rgb(image)
    scaled = (skimage.transform.resize(coloured, (size, size)) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION
    return numpy.ascontiguousarray(scaled.transpose(2, 0, 1)[None], "float32")


def phonemes() -> list[Feeds]:
    """Piper's inputs, with its noise turned off so that every run gives the same sound."""
    repository, file = MODELS["piper"]
    table = json.loads(Path(hf_hub_download(repository, f"{file}.json")).read_text("utf-8"))["phoneme_id_map"]
    texts = ([number for sign in f"^{'_'.join(text)}_$" for number in table[sign]] for text in _PHONEMES)
    scales = numpy.array([0, 1, 0], "float32")
    return [{"input": numpy.array([ids]), "input_lengths": numpy.array([len(ids)]), "scales": scales} for ids in texts]


@cache
def speech(repository: str) -> list[Any]:
    """Whisper's features of what Piper says."""
    piper = onnxruntime.InferenceSession(model_path("piper"))
    sounds = [resample_poly(piper.run(None, feeds)[0].ravel(), _WHISPER_RATE, _PIPER_RATE) for feeds in phonemes()]
    extractor = WhisperFeatureExtractor.from_pretrained(repository)
    return [extractor(sound, sampling_rate=_WHISPER_RATE, return_tensors="np").input_features for sound in sounds]
