"""Makes room for recursion: values nest as deep as a function's longest chain of operations."""

import resource
import sys

_FRAMES = 100_000
_STACK_BYTES = 96 << 20  # Linux leaves at least 128 MB for the stack to grow into


def allow_deep_recursion() -> None:
    """A call by way of a built-in, such as `map`, also takes room on the process's own stack."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    wanted = _STACK_BYTES if hard == resource.RLIM_INFINITY else min(_STACK_BYTES, hard)
    if sys.platform == "linux" and soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_STACK, (wanted, hard))
