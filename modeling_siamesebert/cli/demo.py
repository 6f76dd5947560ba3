"""`siamesebert demo`"""

import argparse
from importlib.util import find_spec
from pathlib import Path

from modeling_siamesebert.cli.common import Commands, add_model_arguments, load_model
from modeling_siamesebert.errors import InputError


def register(commands: Commands) -> None:
    parser = commands.add_parser("demo", help="try a model in the browser")
    add = parser.add_argument
    add("--port", type=int, help="default: 7860, or the next free one")
    add("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    add("--space", type=Path, metavar="DIR", help="write the demo as a Hugging Face Space, and serve nothing")
    add_model_arguments(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    if find_spec("gradio") is None:
        raise InputError('the demo needs the `demo` extra: in the project\'s folder, pip install ".[demo]"')
    if arguments.port is not None and not 0 < arguments.port < 2**16:
        raise InputError(f"--port must lie between 1 and 65535, not {arguments.port}")
    if arguments.space:
        from modeling_siamesebert.demo.space import export_space

        export_space(arguments.space, arguments.model, arguments.revision)
        print(f"The Space is in {arguments.space}. To host it, the Hub asks for a paid plan, or for ZeroGPU.")
        return
    from modeling_siamesebert.demo.app import serve

    serve(load_model(arguments), arguments.host, arguments.port)
