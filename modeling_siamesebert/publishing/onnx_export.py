"""The whole scorer as an ONNX graph, for use with only onnxruntime and tokenizers."""

import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from modeling_siamesebert.console import quiet
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert

_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
_EXAMPLES = (["وصل القطار متأخرا", "نعم", "طفل يقرأ"], ["تأخر وصول القطار إلى المحطة", "لا", "ولد يطالع"])


class _Scorer(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor
    ) -> tuple[Tensor, Tensor]:
        output = self.model(input_ids, attention_mask, token_type_ids)
        return output.scores, output.logits


def check_onnx_extra() -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise InputError('ONNX export needs the onnx extra: pip install ".[onnx]" in the repository')


def write_onnx(model: SiameseBert, folder: Path) -> None:
    """Write model.onnx, which takes any number of pairs of any length.

    Example:
        >>> export_model(SiameseBert(), "my-model", [write_onnx])
    """
    encoding = model.tokenizer(*_EXAMPLES, padding=True, return_tensors="pt").to(model.model.device)
    sizes = {0: torch.export.Dim("pairs"), 1: torch.export.Dim("tokens")}
    logging.disable(logging.WARNING)
    try:
        with quiet(), warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Scorer(model.model).eval(),
                tuple(encoding[name] for name in _INPUTS),
                input_names=_INPUTS,
                output_names=["scores", "logits"],
                dynamic_shapes=[sizes] * len(_INPUTS),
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
