"""A tiny sentence encoder, which knows that the words of a topic mean much the same."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers

from support.corpus import WORDS

SYNONYMS = {
    "sport/tennis": "raquette filet",
    "sport/football": "buteur gardien",
    "politics": "scrutin gouvernement",
    "cooking": "fourneau beurre",
    "astronomy": "lunette étoile",
}
"""No generated document has these words. Only the encoder knows them."""


def write_encoder(folder, seed=0, dimensions=16):
    """Returns the folder's path."""
    chance = np.random.default_rng(seed)
    vocabulary, table = {"[UNK]": 0}, [0.3 * np.eye(dimensions)[-1]]
    for axis, topic in enumerate(WORDS):
        for word in f"{WORDS[topic]} {SYNONYMS[topic]}".split():
            vocabulary[word] = len(table)
            table.append(np.eye(dimensions)[axis] + chance.normal(0, 0.05, dimensions))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    shape = ["texts", "tokens", dimensions]
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "encoder",
        inputs,
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, shape)],
        [numpy_helper.from_array(np.array(table, np.float32), "table")],
    )
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "onnx" / "model.onnx")
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)
