"""The encoder and the head as an ONNX graph, for `onnx_scorer.py` to run."""

import logging
import os
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from modeling_siamesebert.console import quiet
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert
from modeling_siamesebert.model.layout import Packed
from modeling_siamesebert.model.token_reader import PairArrays, TextArrays, graph_inputs

_EXAMPLES = (
    ["وصل القطار متأخرا جدا. ثم نزل منه كل الركاب. وبقي السائق وحده هناك.", "نعم " * 40, "طفل يقرأ"],
    ["تأخر وصول القطار إلى المحطة", "لا", "ولد يطالع"],
)


class _Graph(nn.Module):
    """The tensor part of a model's `forward`."""

    def __init__(self, model: Any, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, arrays: list[Tensor]) -> tuple[Tensor, Tensor]:
        inputs, head = dict(zip(self.names, arrays, strict=True)), self.model.head
        if "token_type_ids" in inputs:  # In format 1, all of it is.
            output = self.model(**inputs)
            return output.scores, output.logits

        def named(group: Any) -> Any:
            return group(*(inputs[name] for name in group._fields))

        ids, states = inputs["ids"], self.model.encode_packed(named(Packed))
        reads = "synonyms" in inputs
        texts = head.embed(ids, states, named(TextArrays)) if reads else head.prepare(ids, states)
        a, b = (
            type(texts)(*(f if f is None else f.unflatten(0, (2, -1))[side] for f in texts))
            for side in (0, 1)
        )
        logits, _ = head.compare(a, b, named(PairArrays)) if reads else head(a, b)
        return self.model.expected_scores(logits), logits


def check_onnx_extra() -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise InputError('ONNX export needs the onnx extra: pip install ".[onnx]" in the repository')


def write_onnx(model: SiameseBert, folder: Path) -> None:
    """Write model.onnx, which takes any number of pairs of any length, and the files that run it.

    Example:
        >>> export_model(SiameseBert(), "my-model", [write_onnx])
    """
    reader = model.scorer.reader if model.scorer.reads else None
    if model.config.format_version == 1:
        inputs = dict(model.tokenizer(*_EXAMPLES, padding=True, return_tensors="np"))
    else:
        texts = model.reader.read([*_EXAMPLES[0], *_EXAMPLES[1]], str)
        inputs = graph_inputs(list(map(list, texts)), model.config, reader)
    arrays = [torch.from_numpy(array).to(model.model.device) for array in inputs.values()]
    if reader:
        (folder / "reading.json").write_bytes(reader.data)
    (folder / "onnx_scorer.py").write_bytes(Path(__file__).with_name("onnx_scorer.py").read_bytes())
    logging.disable(logging.WARNING)
    try:
        with quiet(), warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Graph(model.model, list(inputs)).eval(),
                (arrays,),
                input_names=list(inputs),
                output_names=["scores", "logits"],
                dynamic_shapes=[[[torch.export.Dim.AUTO] * array.ndim for array in arrays]],
                verbose=False,
            )
    finally:
        logging.disable(logging.NOTSET)
    assert program
    # The exporter notes the source line behind each node, with this machine's paths.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.graph.metadata_props.clear()
    program.save(folder / "model.onnx")


def write_int8(model: SiameseBert, folder: Path) -> None:
    """Write model_int8.onnx from model.onnx. Only the encoder's products are quantised."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # As in `onnx_scorer`.
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    graph = onnx.load(folder / "model.onnx")
    hidden = model.config.encoder_config.hidden_size
    large = {
        weight.name
        for weight in graph.graph.initializer
        if len(weight.dims) == 2 and min(weight.dims) >= hidden
    }
    products = [node.name for node in graph.graph.node if node.op_type == "MatMul" and node.input[1] in large]
    del graph.graph.value_info[:]
    logging.disable(logging.WARNING)
    try:
        quantize_dynamic(
            graph,
            folder / "model_int8.onnx",
            op_types_to_quantize=["MatMul"],
            nodes_to_quantize=products,
            per_channel=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    finally:
        logging.disable(logging.NOTSET)
