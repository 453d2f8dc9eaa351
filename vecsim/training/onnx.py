"""Exporting a checkpoint's networks, through whichever package reads that checkpoint."""

import os
from pathlib import Path

from vecsim.arguments import checked
from vecsim.errors import VecsimError
from vecsim.ownership import claim_output, writing
from vecsim.policy.loading import locate_checkpoint


@checked
def export_onnx(
    checkpoint: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> Path:
    """Write an agent's networks to an ONNX file, and return its path.

    :param checkpoint: A file that `vecsim.train` wrote, or a bundled name such as `ddpg.pt`.
    :param out: The file; by default the checkpoint's name with `.onnx`, in the current folder.
    :param force: Whether that file may be replaced.
    """
    reader, path, _ = locate_checkpoint(os.fspath(checkpoint))
    if not hasattr(reader, "export_onnx"):
        raise VecsimError(f"the package that reads {path} has no export to ONNX.")
    target = Path(out or path.with_suffix(".onnx").name)
    if target.suffix.lower() != ".onnx":
        raise VecsimError(f"{target} would not be known as an ONNX file; end its name with .onnx.")
    claim_output(target, force, named=out is not None)
    with writing(target) as scratch:
        reader.export_onnx(path, scratch)
    return target
