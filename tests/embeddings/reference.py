"""Tokens and vectors by Hugging Face's tokenizers and ONNX Runtime.

    reference.py FOLDER < texts.json

FOLDER holds `tokenizer.json` and `onnx/model.onnx` of Xenova/all-MiniLM-L6-v2. The input is a list of texts.
"""

import json
import sys

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


class Reference:
    def __init__(self, folder):
        with open(f"{folder}/tokenizer.json") as file:
            settings = json.load(file) | {"padding": None, "truncation": None}
        self.tokenizer = Tokenizer.from_str(json.dumps(settings)).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(f"{folder}/onnx/model.onnx", options)

    def tokens(self, text, limit=128):
        *tokens, end = self.tokenizer.encode(text).ids
        return [*tokens[: limit - 1], end]

    def vector(self, text, limit=128):
        ids = np.array([self.tokens(text, limit)], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self.session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


if __name__ == "__main__":
    model = Reference(sys.argv[1])
    answers = [{"tokens": model.tokens(text), "vector": model.vector(text).tolist()} for text in json.load(sys.stdin)]
    json.dump(answers, sys.stdout)
