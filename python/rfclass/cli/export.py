"""`rfclass export`"""

from pathlib import Path
from typing import Annotated

import typer


def export(
    model: Annotated[Path, typer.Argument(help="A window model made by `rfclass train`.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The .onnx file to write. Default: beside the model."),
    ] = None,
) -> None:
    """Write a window model as ONNX, with its labels and conditioning as metadata."""
    from ..errors import RfclassError
    from ..files import ONNX, check_output, replacing
    from ..models.engines.export import to_onnx
    from ..models.file import load_model
    from ..text import printable

    output = output or model.with_suffix(".onnx")
    if output.suffix.lower() != ".onnx" or not output.parent.is_dir():
        raise RfclassError(f"{output}: give a name that ends in .onnx, in a folder that exists")
    check_output(output, ONNX, [model])
    graph = to_onnx(load_model(model))
    with replacing(output, ONNX) as scratch:
        scratch.write_bytes(graph)
    print(printable(str(output)))
