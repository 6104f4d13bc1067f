"""Real ONNX models, fetched by name from Hugging Face and kept in its cache."""

from pathlib import Path

from huggingface_hub import hf_hub_download

MODELS = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm-quantised": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
}


def model_path(name: str) -> Path:
    """Download the model if need be."""
    return Path(hf_hub_download(*MODELS[name]))
