"""Watching without events, workers that hang or run out of memory, and a cache that fails."""

import asyncio
import errno
import json
import os
import queue
import subprocess
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from support import AXPY, DWARFLENS, build, scan, script
from test_pool import endless_compiler, is_running, wait_for

from benchmarks.mutations import mutants, outcomes
from lsp_server.binary.containers import Member
from lsp_server.workspace import cache, pool, watcher
from lsp_server.workspace.backlog import Backlog
from lsp_server.workspace.jobs import Job, Options
from lsp_server.workspace.results import Analysis, Problem


@pytest.mark.parametrize("failure", [None, errno.ENOSPC, errno.EMFILE])
def test_changes_are_found_when_no_event_comes(tmp_path, monkeypatch, failure):
    def schedule(*_, **__):
        if failure:
            raise OSError(failure, "inotify limit reached")

    monkeypatch.setattr(watcher.Observer, "schedule", schedule)
    monkeypatch.setattr(watcher, "_POLL_SECONDS", (0.05, 0.1))
    seen = queue.Queue()
    watching = watcher.Watcher([str(tmp_path / "build")], [], seen.put, lambda: None)

    def until(*names):
        while sorted(map(os.path.basename, seen.get(timeout=60)[0].code)) != list(names):
            pass

    until()
    (tmp_path / "scratch").mkdir()
    (tmp_path / "build").symlink_to(tmp_path / "scratch")
    (tmp_path / "scratch/a.o").write_text("")
    until("a.o")
    (tmp_path / "scratch/a.o").rename(tmp_path / "scratch/b.o")
    until("b.o")
    watching.stop()


async def test_a_function_that_hangs_is_named_and_not_tried_again(tmp_path, monkeypatch):
    # A RetDec that stops its caller stands in for a hang.
    hangs = script(
        tmp_path / "retdec",
        f"[ -e {tmp_path}/ran ] && exit 1\ntouch {tmp_path}/ran\nkill -STOP $PPID",
    )
    built = str(build(tmp_path, "two.c", AXPY + AXPY.replace("axpy", "other").replace("+=", "-=")))
    job = Job(Options(decompiler="retdec", retdec_path=str(hangs)), Member(built, built))
    monkeypatch.setattr(pool, "SILENCE_SECONDS", 8)
    workers = pool.Pool(1)
    analysis = await workers.submit(job)
    (tmp_path / "ran").unlink()
    assert await workers.submit(job) == analysis
    await workers.close()
    assert [f.name for f in analysis.functions if f.pattern] == ["other"]
    assert "`axpy` is skipped" in analysis.problems[0].message
    assert not (tmp_path / "ran").exists()


def test_a_file_too_large_for_the_workers_memory_costs_no_other_result(tmp_path):
    built = build(tmp_path, "axpy.c", AXPY)
    with (tmp_path / "huge.o").open("wb") as stream:
        stream.truncate(900 << 20)
    limited = (
        f"ulimit -d 600000; exec {DWARFLENS} scan --format json --jobs 1 {tmp_path}/huge.o {built}"
    )
    report = json.loads(subprocess.run(["sh", "-c", limited], capture_output=True).stdout)
    assert [function["name"] for function in report["functions"]] == ["axpy"]
    assert ["the limit" in problem["message"] for problem in report["problems"]] == [True]


async def test_a_save_does_not_wait_for_a_large_object(tmp_path):
    many = "".join(AXPY.replace("axpy", f"axpy{n}").replace("a * ", f"{n} * ") for n in range(300))
    large, small = (
        str(build(tmp_path, f"{n}.c", text, "-g")) for n, text in enumerate((many, AXPY))
    )
    workers = pool.Pool(1)
    await workers.submit(Job(Options(cache=False), Member(small, small)))
    background = workers.submit(Job(Options(), Member(large, large)), pool.BACKGROUND)
    await asyncio.sleep(0)
    await workers.submit(Job(Options(), Member(small, small)))
    assert not background.done()
    assert len((await background).functions) == 300
    await workers.close()


@pytest.mark.parametrize("victim", ["server", "editor"])
def test_nothing_outlives_a_killed_server_or_editor(tmp_path, victim):
    _, processes = endless_compiler(tmp_path / "bin")
    source = tmp_path / "project/axpy.c"
    source.parent.mkdir()
    source.write_text(AXPY)
    environment = {**os.environ, "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment}
    with (
        subprocess.Popen(["sleep", "600"]) as editor,
        subprocess.Popen([DWARFLENS, "serve"], **pipes) as server,
    ):
        opened = {"uri": source.as_uri(), "languageId": "c", "version": 1, "text": AXPY}
        start = {"processId": editor.pid, "rootUri": source.parent.as_uri(), "capabilities": {}}
        for message in (
            {"id": 1, "method": "initialize", "params": start},
            {"method": "initialized", "params": {}},
            {"method": "textDocument/didOpen", "params": {"textDocument": opened}},
        ):
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()
        started = [server.pid, *wait_for(processes)]
        for process in (server, editor) if victim == "server" else (editor,):
            process.kill()
            process.wait()
        wait_for(lambda: not any(map(is_running, started)))


def test_a_cache_that_cannot_be_written_is_only_slower(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    functions, problems = scan(build(tmp_path, "axpy.c", AXPY))
    assert (list(functions), problems) == (["axpy"], [])


def test_a_full_disk_leaves_no_entry_behind(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    cache.store("a" * 40, Analysis(problems=(Problem("", "text"),)))
    assert [path for path in cache.cache_folder().rglob("*") if path.is_file()] == []


def test_the_cache_drops_its_oldest_entries(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 256 * 3500)  # three entries for each of its 256 folders
    keys = [f"aa{number:038}" for number in range(6)]
    for age, key in enumerate(keys):
        cache.store(key, Analysis(problems=(Problem("", "x" * 1000),)))
        os.utime(cache.cache_folder() / "aa" / f"{key[2:]}.json", (age, age))
    assert [key for key in keys if cache.load(key)] == keys[3:]


def test_scans_at_once_share_one_cache(tmp_path):
    for number in range(8):
        build(tmp_path, f"a{number}.c", AXPY.replace("axpy", f"a{number}"))
    command = [DWARFLENS, "scan", "--jobs", "1", "--format", "json", tmp_path]
    scans = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    outputs = {process.communicate()[0] for process in scans} | {subprocess.check_output(command)}
    assert [len(json.loads(output)["functions"]) for output in outputs] == [8]


async def test_mutated_objects_crash_and_hang_nothing(tmp_path):
    fixtures = Path(__file__).parent / "fixtures"
    objects = [
        build(tmp_path, "axpy.c", AXPY, "-g -O3"),
        build(tmp_path, "kernel.F90", (fixtures / "kernel.F90").read_text()),
        build(tmp_path, "arm.c", AXPY, family="aarch64"),
    ]
    counts, failed = await outcomes(mutants(objects, 300, seed=1), tmp_path, workers=1)
    assert (counts.total(), failed) == (300, [])
    assert counts["analysed"] > 100


def test_debug_entries_that_are_their_own_siblings_cost_only_the_debug_information(tmp_path):
    path = build(tmp_path, "axpy.c", AXPY)
    content = bytearray(path.read_bytes())
    with path.open("rb") as stream:
        elf = ELFFile(stream)
        start = elf.get_section_by_name(".debug_info")["sh_offset"]
        for die in next(elf.get_dwarf_info().iter_CUs()).iter_DIEs():
            if sibling := die.attributes.get("DW_AT_sibling"):
                at = start + sibling.offset
                content[at : at + 4] = die.offset.to_bytes(4, "little")
    path.write_bytes(content)
    functions, problems = scan(path)
    assert functions["axpy"]["pattern"]["label"] == "map_reduce"
    assert ["cannot be read in full" in problem["message"] for problem in problems] == [True]


def test_a_full_rebuild_is_one_job_for_each_object_and_an_open_files_first():
    backlog, paths = Backlog(), [f"/build/part{number}.c.o" for number in range(5000)]
    for _ in range(3):
        backlog.add(paths)
    backlog.hurry("/src/part4321.c", ["/build/part77.c.o"])
    taken = [backlog.take() for _ in range(len(backlog))]
    assert taken[:3] == [(paths[77], True), (paths[4321], True), (paths[0], False)]
    assert len(taken) == 5000
