"""A worker process: jobs on its standard input, answers on its standard output, a line each.

It runs at low priority under a limit on memory, and ends, with its children, when its input does.
"""

import gc
import json
import os
import queue
import resource
import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lsp_server import processes
from lsp_server.advise.machine import MachineError, load_machine
from lsp_server.binary.debuglink import separate_debug_file
from lsp_server.binary.errors import UnreadableError
from lsp_server.classify.location import ModelError, model_stamp
from lsp_server.normalize.retdec.location import find_retdec
from lsp_server.workspace import cache
from lsp_server.workspace.compile import CompileError, compile_source
from lsp_server.workspace.jobs import Job, encode, plain, restore
from lsp_server.workspace.locate import with_real_paths
from lsp_server.workspace.packing import pack
from lsp_server.workspace.results import Analysis, Basis, failure

MAX_MEMORY_BYTES = 3 << 30
_NICENESS = 10
# Analysis makes millions of short-lived objects: Python's own thresholds cost a third of it.
_YOUNG_OBJECTS = 10_000
_MAX_YOUNG_OBJECTS = 200_000
_GENERATIONS = 40, 10


def run_job(job: Job, on_start: Callable[[str], None]) -> Analysis:
    try:
        text = None
        if job.compilation:
            content, text = compile_source(job.compilation)
        else:
            assert job.member is not None
            content = job.member.read()
        analysis = _analyse(content, text, job, on_start)
    except (CompileError, UnreadableError, MachineError, ModelError) as error:
        return failure(job.path, str(error))
    except MemoryError:
        return failure(
            job.path,
            f"reading it needs over {MAX_MEMORY_BYTES >> 30} GB, the limit; scan its objects",
        )
    basis: Basis = "source" if job.compilation else "object"
    near = job.member.path if job.member else job.path
    functions = tuple(
        replace(with_real_paths(function, near), object=job.path, basis=basis)
        for function in analysis.functions
    )
    return replace(
        analysis,
        functions=() if job.pack else functions,
        packed=tuple(filter(None, map(pack, functions))) if job.pack else (),
        problems=tuple(replace(problem, path=job.path) for problem in analysis.problems),
    )


def _analyse(
    content: bytes, text: str | None, job: Job, on_start: Callable[[str], None]
) -> Analysis:
    options = job.options
    machine = load_machine(options.machine)
    retdec = find_retdec(options.retdec_path) if options.decompiler == "retdec" else None
    stamp = model_stamp(options.model)
    debug = separate_debug_file(job.member.path, content) if job.member else None
    key = cache.key_for(
        content + (debug or b""), (machine, stamp, options.decompiler, retdec, text)
    )
    cacheable = options.cache and job.show is None
    if cacheable and (analysis := cache.load(key)):
        return analysis
    # A worker that only reads the cache never pays for these.
    from lsp_server.classify.model import load_model
    from lsp_server.workspace.analysis import Input, analyse

    analysis = analyse(Input(content, debug, text), job, load_model(stamp), machine, on_start)
    if cacheable and analysis.readable:
        analysis = replace(analysis, key=key)
        cache.store(key, analysis)
    return analysis


def _collect_garbage() -> None:
    """Between functions nearly all new objects are garbage, so each is visited only once."""
    young, *older = gc.get_count()
    if young > _YOUNG_OBJECTS:
        due = [count > limit for count, limit in zip(older, _GENERATIONS, strict=True)]
        gc.collect(2 if due[1] else 1 if due[0] else 0)


def _leave(*_: object) -> None:
    """Unwinds, so that scratch directories are removed."""
    processes.stop_children()
    sys.exit(0)


class _YieldedError(BaseException):
    """A more urgent job waits. It passes the handlers that keep one function's fault to itself."""


def _listen(jobs: queue.SimpleQueue[dict[str, Any]], give_way: threading.Event) -> None:
    with open(os.dup(0), "rb") as stream:
        for line in stream:
            message = json.loads(line)
            if "job" in message:
                give_way.clear()
                jobs.put(message["job"])
            elif "give way" in message:
                give_way.set()
            else:
                processes.stop_children()
    processes.stop_children()
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    threading.Event().wait(1)
    os._exit(0)


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)
    os.nice(_NICENESS)
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > MAX_MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, hard))
    signal.signal(signal.SIGTERM, _leave)
    jobs: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    give_way = threading.Event()
    threading.Thread(target=_listen, args=(jobs, give_way), daemon=True).start()
    gc.set_threshold(_MAX_YOUNG_OBJECTS, *_GENERATIONS)

    def send(message: dict[str, Any]) -> None:
        data = memoryview(encode(message))
        try:
            while data:
                data = data[answers.write(data) :]
        except BrokenPipeError:
            _leave()

    def started(symbol: str) -> None:
        if give_way.is_set():
            raise _YieldedError
        send({"started": symbol})
        _collect_garbage()

    while True:
        try:
            send({"analysis": plain(run_job(restore(jobs.get(), Job), started))})
        except _YieldedError:
            send({"gave way": True})
