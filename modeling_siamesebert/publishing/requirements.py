"""requirements.txt files, with the version ranges that this package declares."""

import re
from importlib.metadata import requires


def requirements_text(*names: str) -> str:
    """The lines for the named distributions; with no names, for all that the package always needs."""
    lines = [line for line in requires("siamesebert") or [] if "extra ==" not in line]
    return "".join(f"{line}\n" for line in lines if not names or re.split(r"[^\w.-]", line)[0] in names)
