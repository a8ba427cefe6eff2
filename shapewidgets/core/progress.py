"""The progress bar of long calls."""

import sys
from typing import Any


def progress_bar(**options: Any) -> Any:
    """A tqdm bar that is erased when it closes.

    A notebook paints standard error red, even once it is blank, so there the bar goes to standard
    output.
    """
    from tqdm import tqdm

    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    return tqdm(file=sys.stdout if in_notebook else sys.stderr, leave=False, **options)
