"""Progress and messages. Both go to standard error, and standard output is reserved for results."""

import io
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tqdm import tqdm

_LOG_INTERVAL_S = 10
_STATUS_FORMAT = "{n_fmt}/{total_fmt} {unit}, {elapsed} elapsed, {remaining} remaining{postfix}"


def create_progress_bar(description: str, total: int, unit: str, initial_count: int = 0) -> tqdm:
    """Return a context manager with `update(count)`. `unit` is a plural, such as "glyphs".

    If standard error is not a terminal, it prints one plain line every `_LOG_INTERVAL_S` instead of a bar.
    """
    from tqdm import tqdm

    class LogProgressBar(tqdm):
        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if msg is None:
                print(self, file=sys.stderr, flush=True)

    common_options = {"desc": description, "total": total, "unit": unit, "initial": initial_count, "smoothing": 0.05}
    if sys.stderr.isatty():
        return tqdm(
            bar_format="{desc} {percentage:3.0f}%|{bar}| " + _STATUS_FORMAT, dynamic_ncols=True, **common_options
        )
    # `file` discards the cursor movements and line endings that tqdm writes.
    return LogProgressBar(
        file=io.StringIO(),
        bar_format="{desc}: " + _STATUS_FORMAT,
        mininterval=_LOG_INTERVAL_S,
        miniters=1,
        **common_options,
    )


def print_message(message: str) -> None:
    """Print a line to standard error without corrupting an active progress bar."""
    from tqdm import tqdm

    if sys.stderr.isatty():
        tqdm.write(message, sys.stderr)
    else:
        print(message, file=sys.stderr, flush=True)
