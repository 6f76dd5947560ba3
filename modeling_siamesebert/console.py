"""What goes to stderr: progress bars, and none of transformers' load reports."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm
from transformers.utils import logging


@contextmanager
def quiet() -> Iterator[None]:
    """Download bars still show: they belong to huggingface_hub."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def progress_bar(total: int | None, unit: str, show: bool | None = None) -> tqdm:
    """A bar on stderr; unless asked for, only once the work has taken two seconds."""
    return tqdm(total=total, unit=f" {unit}", disable=show is False, delay=0 if show else 2, leave=False)
