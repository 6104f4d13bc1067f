"""Export real models with their samples into the cache. What is there already is kept.

Run it in the environment that `requirements.txt` describes: `python -m conformance.gauntlet.export [NAME ...]`.
"""

import argparse
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
import torch
import transformers
from optimum.exporters.onnx import main_export
from transformers.integrations.executorch import sdpa_mask_without_vmap

from benchmarks.models import MODELS, model_path
from conformance.gauntlet import inputs
from conformance.gauntlet.cache import CACHE, Feeds, write_samples

_GPT2, _T5, _WHISPER = "distilbert/distilgpt2", "google-t5/t5-small", "openai/whisper-tiny"
_PAST = 6
"""How many tokens of each sentence are in the cache already."""
_WHISPER_POSITIONS = 100
"""Two seconds of sound. At the usual 1,500 a run takes thirty times as long."""
_TEXT_AXES = {0: "batch_size", 1: "sequence_length"}
_IMAGE_AXES = {"pixel_values": {0: "batch_size", 2: "height", 3: "width"}}


@dataclass(frozen=True)
class Recipe:
    """What PyTorch needs to export a model."""

    module: Any
    samples: list[Feeds]
    axes: dict[str, dict[int, str]]
    outputs: tuple[str, ...]


class _Named(torch.nn.Module):
    """A model that takes its inputs in order, and gives only the outputs named."""

    def __init__(self, model: Any, names: list[str], outputs: tuple[str, ...]) -> None:
        super().__init__()
        self.model, self.names, self.outputs = model, names, outputs

    def forward(self, *values: Any) -> Any:
        result = self.model(**dict(zip(self.names, values, strict=True)))
        return tuple(result[name] for name in self.outputs)


class _Cached(torch.nn.Module):
    """A decoder whose cache comes and goes as plain tensors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *values: Any) -> Any:
        ids, mask, positions, *past = values
        cache = transformers.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        result = self.model(ids, attention_mask=mask, position_ids=positions, past_key_values=cache)
        return result.logits, *(each for layer in result.past_key_values.layers for each in (layer.keys, layer.values))


def _plain(model: Any, samples: list[Feeds], axes: dict[str, dict[int, str]], *outputs: str) -> Recipe:
    return Recipe(_Named(model, list(samples[0]), outputs), samples, axes, outputs)


def _resnet() -> Recipe:
    model = transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50")
    return _plain(model, inputs.photographs(128), _IMAGE_AXES, "logits")


def _dinov2() -> Recipe:
    model = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
    return _plain(model, inputs.photographs(98), _IMAGE_AXES, "last_hidden_state")


def _vit() -> Recipe:
    model = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    return _plain(model, inputs.photographs(224), {"pixel_values": {0: "batch_size"}}, "logits")


def _text_encoder(kind: Any, repository: str) -> Recipe:
    samples = inputs.sentences(repository)
    return _plain(kind.from_pretrained(repository), samples, dict.fromkeys(samples[0], _TEXT_AXES), "last_hidden_state")


def _whisper_encoder() -> Recipe:
    encoder = transformers.WhisperModel.from_pretrained(_WHISPER).encoder
    encoder.config.max_source_positions = _WHISPER_POSITIONS
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:_WHISPER_POSITIONS])
    samples = [{"input_features": each[..., : 2 * _WHISPER_POSITIONS].copy()} for each in inputs.speech(_WHISPER)]
    return _plain(encoder, samples, {"input_features": {0: "batch_size"}}, "last_hidden_state")


def _traceable_distilgpt2() -> Recipe:
    """TorchScript cannot trace the vmap with which transformers makes its usual mask."""
    transformers.AttentionMaskInterface.register("traceable", sdpa_mask_without_vmap)
    transformers.AttentionInterface.register("traceable", transformers.AttentionInterface()["sdpa"])
    return _distilgpt2("traceable")


def _distilgpt2(attention: str | None = None) -> Recipe:
    model = transformers.GPT2LMHeadModel.from_pretrained(_GPT2, attn_implementation=attention).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(_GPT2)
    layers = [f"{number}.{part}" for number in range(model.config.n_layer) for part in ("key", "value")]
    samples = []
    for text in inputs.SENTENCES:
        ids = tokenizer(text, return_tensors="pt").input_ids[:, : _PAST + 4]
        past = [each for layer in model(ids[:, :_PAST]).past_key_values.layers for each in (layer.keys, layer.values)]
        feeds = {"input_ids": ids[:, _PAST:], "attention_mask": torch.ones_like(ids)}
        feeds["position_ids"] = torch.arange(_PAST, ids.shape[1])[None]
        feeds |= {f"past_key_values.{layer}": each for layer, each in zip(layers, past, strict=True)}
        samples.append({name: each.contiguous().numpy() for name, each in feeds.items()})
    axes = {name: {0: "batch_size", 2: "past_sequence_length"} for name in samples[0]}
    axes |= {"input_ids": _TEXT_AXES, "position_ids": _TEXT_AXES}
    axes["attention_mask"] = {0: "batch_size", 1: "total_sequence_length"}
    return Recipe(_Cached(model), samples, axes, ("logits", *(f"present.{layer}" for layer in layers)))


def _by_pytorch(recipe: Callable[[], Recipe], is_dynamo: bool, folder: Path) -> None:
    with torch.no_grad():
        made = recipe()
        names = list(made.samples[0])
        # An example with a batch of 1 would fix the batch at 1.
        example = tuple(torch.from_numpy(numpy.concatenate([each[:1]] * 2)) for each in made.samples[0].values())
        if is_dynamo:
            options: dict[str, Any] = {"dynamic_shapes": (tuple(made.axes[name] for name in names),)}
        else:
            options = {"dynamic_axes": made.axes}
        options |= {"input_names": names, "output_names": list(made.outputs), "dynamo": is_dynamo}
        torch.onnx.export(made.module.eval(), example, folder / "model.onnx", **options)
    write_samples(folder, made.samples)


def _published(name: str, samples: Callable[[], list[Feeds]], folder: Path) -> None:
    shutil.copyfile(model_path(name), folder / "model.onnx")
    write_samples(folder, samples())


def _optimum_gpt2(folder: Path) -> None:
    main_export(_GPT2, folder, task="text-generation-with-past", do_validation=False)
    with torch.no_grad():
        write_samples(folder, _distilgpt2().samples)


def _optimum_decoder(repository: str, task: str, encoded: Callable[[], list[Feeds]], folder: Path) -> None:
    """`model.onnx` is the decoder with a cache. The encoder, the first step's decoder and the merged one lie beside."""
    main_export(repository, folder, task=f"{task}-with-past", do_validation=False)
    (folder / "decoder_with_past_model.onnx").rename(folder / "model.onnx")
    files = ("encoder_model.onnx", "decoder_model.onnx", "model.onnx")
    encoder, first_step, next_step = (onnxruntime.InferenceSession(folder / file) for file in files)
    tokenizer, samples = transformers.AutoTokenizer.from_pretrained(repository), []
    for feeds, text in zip(encoded(), inputs.SENTENCES, strict=True):
        [hidden] = encoder.run(None, feeds)
        ids = numpy.array([tokenizer(text).input_ids] * len(hidden))
        known = {"encoder_hidden_states": hidden, "encoder_attention_mask": feeds.get("attention_mask")}
        known["input_ids"] = ids[:, :_PAST]
        results = first_step.run(None, {each.name: known[each.name] for each in first_step.get_inputs()})
        for output, value in zip(first_step.get_outputs(), results, strict=True):
            known[output.name.replace("present", "past_key_values")] = value
        known |= {"input_ids": ids[:, _PAST : _PAST + 1], "cache_position": numpy.array([_PAST])}
        samples.append({each.name: known[each.name] for each in next_step.get_inputs()})
    write_samples(folder, samples)


_RECIPES: dict[str, Callable[[], Recipe]] = {
    "resnet50": _resnet,
    "distilgpt2": _distilgpt2,
    "dinov2": _dinov2,
    "t5-encoder": partial(_text_encoder, transformers.T5EncoderModel, _T5),
    "whisper-encoder": _whisper_encoder,
}
_MINILM_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
EXPORTS: dict[str, Callable[[Path], None]] = {
    **{f"{name}-torchscript": partial(_by_pytorch, recipe, False) for name, recipe in _RECIPES.items()},
    "distilgpt2-torchscript": partial(_by_pytorch, _traceable_distilgpt2, False),
    "distilgpt2-optimum": _optimum_gpt2,
    **{f"{name}-dynamo": partial(_by_pytorch, recipe, True) for name, recipe in _RECIPES.items()},
    "t5-decoder-optimum": partial(_optimum_decoder, _T5, "text2text-generation", partial(inputs.sentences, _T5)),
    "whisper-decoder-optimum": partial(
        _optimum_decoder,
        _WHISPER,
        "automatic-speech-recognition",
        lambda: [{"input_features": each} for each in inputs.speech(_WHISPER)],
    ),
    "minilm": partial(_published, "minilm", partial(inputs.sentences, MODELS["minilm"][0], _MINILM_INPUTS)),
    "piper": partial(_published, "piper", inputs.phonemes),
}
HELD_OUT_EXPORTS: dict[str, Callable[[Path], None]] = {
    "distilbert-dynamo": partial(
        _by_pytorch, partial(_text_encoder, transformers.DistilBertModel, "distilbert/distilbert-base-uncased"), True
    ),
    "vit-torchscript": partial(_by_pytorch, _vit, False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--held-out", action="store_true", help="the architectures that are kept aside")
    arguments = parser.parse_args()
    exports = HELD_OUT_EXPORTS if arguments.held_out else EXPORTS
    for name in arguments.names or exports:
        if not (CACHE / name).exists():
            unfinished = CACHE / f"{name}.unfinished"
            unfinished.mkdir(parents=True, exist_ok=True)
            exports[name](unfinished)
            unfinished.rename(CACHE / name)
        print(f"ready: {CACHE / name}", flush=True)


if __name__ == "__main__":
    main()
