"""An agent's networks as one ONNX file."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

import vecsim

from .agent import Agent, Exported


class _SideBySide(nn.Module):
    def __init__(self, parts: list[Exported]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(each.network for each in parts)

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        answers = (network(each) for network, each in zip(self.networks, inputs, strict=True))
        return [each for found in answers for each in (found if type(found) is tuple else [found])]


def write_onnx(agent: Agent, out: Path) -> list[str]:
    """Each network has one input, of any number of rows. The file's metadata names the columns."""
    if not find_spec("onnxscript"):
        raise vecsim.VecsimError("exporting needs ONNX Script; run `pip install onnxscript`.")
    parts = agent.exported()
    logger = logging.getLogger("torch.onnx")  # it reports on libraries that we do not use
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _SideBySide(list(parts.values())).eval(),
                ([torch.ones(7, *each.shape) for each in parts.values()],),
                input_names=list(parts),
                output_names=[
                    f"{n}_{output}" for n, each in parts.items() for output in each.outputs
                ],
                dynamic_shapes=([{0: f"{name}_rows"} for name in parts],),
                dynamo=True,  # the default only from torch 2.9 on
                verbose=False,
            )
    finally:
        logger.setLevel(level)
    assert program is not None
    for name, each in parts.items():
        program.model.metadata_props[name] = json.dumps(each.columns)
    program.save(out, external_data=False)
    return list(parts)
