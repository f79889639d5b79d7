"""A mean-pooled sentence model, run by ONNX Runtime."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this as it is imported

FILES = ("tokenizer.json", "tokenizer_config.json", "onnx/model.onnx")
BATCH = 16  # texts; small, to bound the memory that one run of the model takes
LONGEST = 8192  # tokens, for a model that states no limit of its own


class OnnxModel:
    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        config = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.enable_truncation(
            min(config.get(name) or LONGEST for name in ("model_max_length", "max_length"))
        )
        self.tokenizer.enable_padding()  # to the longest of a batch. The mask hides it, so any token will do
        # ONNX Runtime's own threads spin while they wait, which fights the language model for the cores. So each
        # run takes one thread, and `embed` runs batches side by side.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(
            folder / "onnx" / "model.onnx", options, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: list[str]) -> np.ndarray:
        """Unit-length vectors, a row a text."""
        batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            return np.array([row for rows in pool.map(self._run, batches) for row in rows], dtype=np.float32)

    def _run(self, texts: list[str]) -> np.ndarray:
        encoded = self.tokenizer.encode_batch(texts)
        ids = np.array([text.ids for text in encoded], dtype=np.int64)
        mask = np.array([text.attention_mask for text in encoded], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self.session.run(
            None, {taken.name: inputs[taken.name] for taken in self.session.get_inputs()}
        )
        total = (tokens[0] * mask[..., None]).sum(axis=1)
        return total / np.linalg.norm(total, axis=1, keepdims=True)
