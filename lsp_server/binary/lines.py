"""The DWARF line program: file names, and the source position of each address."""

import os
from functools import lru_cache
from typing import Any, NamedTuple

from lsp_server.binary.program import LineTable, Position


class Row(NamedTuple):
    address: int
    position: Position | None
    starts_statement: bool = False
    discriminator: int = 0


def file_table(program: Any, directory: bytes) -> list[str]:
    """File names by index. DWARF 5 counts files and directories from 0, older versions from 1."""
    header = program.header
    modern = header["version"] >= 5
    directories = list(header["include_directory"] or ())
    # Directory 0 is the compilation directory itself, and must not be joined to it again.
    directories = [b"", *directories[1:]] if modern else [b"", *directories]
    directory = directory or (header["include_directory"][0] if modern else b"")
    names = [] if modern else [""]
    for entry in header["file_entry"] or ():
        names.append(_resolve(directory, directories[entry.dir_index], entry.name))
    return names


@lru_cache(maxsize=4096)
def _resolve(compiled_in: bytes, directory: bytes, name: bytes) -> str:
    if not os.path.isabs(compiled_in) and directory.startswith(b"./"):
        compiled_in = b""  # -ffile-prefix-map=ROOT=. made both relative to one root
    path = os.fsdecode(os.path.join(compiled_in, directory, name))
    # realpath, with no normpath before it: `link/../src` leaves the link's target.
    return os.path.realpath(path) if os.path.isabs(path) else os.path.normpath(path)


def read_rows(program: Any, files: list[str]) -> list[Row]:
    rows: list[Row] = []
    sequence: list[Row] = []
    for entry in program.get_entries():
        state = entry.state
        if state is None:
            continue
        if state.end_sequence:
            # The linker leaves the rows of discarded functions at address 0.
            if sequence and sequence[0].address:
                rows += [row for row in sequence if row.address < state.address]
                rows.append(Row(state.address, None))
            sequence = []
        elif state.line and state.file < len(files):
            position = Position(files[state.file], state.line, state.column or None)
            sequence.append(Row(state.address, position, state.is_stmt, state.discriminator))
    return rows


def line_table(rows: list[Row]) -> LineTable:
    """Of several rows at one address, the last describes the instruction."""
    merged: dict[int, Position | None] = {}
    starts: dict[int, list[Position]] = {}
    for address, position, starts_statement, _ in rows:
        if position and starts_statement:
            starts.setdefault(address, []).append(position)
        if position or address not in merged:
            merged[address] = position
    addresses = sorted(merged)
    branches = {row.address: row.discriminator for row in rows if row.discriminator}
    return LineTable(addresses, [merged[address] for address in addresses], starts, branches)
