"""Names, types and locations of variables, which machine code does not hold."""

import io
import os
from functools import lru_cache
from typing import Any, NamedTuple

from elftools.common.construct_utils import SLEB128, ULEB128

from lsp_server.binary.program import Kind, Pointer, Position, Variable

_ADDRESS, _DEREFERENCE, _FRAME_OFFSET, _ADDRESS_INDEX = 0x03, 0x06, 0x91, 0xA1
_FLOAT_ENCODINGS = (3, 4)
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")
_TRANSPARENT = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_atomic_type")
_CONSTANT_FORMS = ("DW_FORM_data", "DW_FORM_sdata", "DW_FORM_udata", "DW_FORM_implicit_const")
_MAX_HOPS = 24
_DESCRIPTOR_BYTES, _DIMENSION_BYTES = 40, 24
_X86_OFFSETS: dict[int, Pointer] = {0x76: "frame", 0x77: "stack"}
_SIGNED, _UNSIGNED = SLEB128("offset"), ULEB128("index")


def holder(die: Any, attribute: str) -> Any | None:
    """The entry that has `attribute`: this one, its abstract origin or its declaration."""
    for _ in range(_MAX_HOPS):
        attributes = die.attributes
        if attribute in attributes:
            return die
        link = "DW_AT_abstract_origin"
        if link not in attributes and (link := "DW_AT_specification") not in attributes:
            break
        die = die.get_DIE_from_attribute(link)
    return None


def inherited(die: Any, attribute: str) -> Any | None:
    found = holder(die, attribute)
    return found.attributes[attribute].value if found else None


def text(die: Any, attribute: str) -> str | None:
    value = inherited(die, attribute)
    return os.fsdecode(value) if isinstance(value, bytes) else None


class Type(NamedTuple):
    kind: Kind
    size: int | None = None
    restrict: bool = False
    rank: int = 0
    open_ended: bool = False
    strides: tuple[int, ...] = ()


def describe_type(die: Any, *, fortran: bool, hops: int = 0) -> Type:
    typed = holder(die, "DW_AT_type")
    if typed is None:
        return Type("none")
    if hops > _MAX_HOPS or typed.attributes["DW_AT_type"].form == "DW_FORM_ref_sig8":
        return Type("aggregate")
    entry = typed.get_DIE_from_attribute("DW_AT_type")
    size = _constant(entry, "DW_AT_byte_size")
    if entry.tag in ("DW_TAG_base_type", "DW_TAG_enumeration_type"):
        is_float = _constant(entry, "DW_AT_encoding") in _FLOAT_ENCODINGS
        return Type("float" if is_float else "integer", size, fortran)
    if entry.tag not in (*_TRANSPARENT, *_POINTERS, "DW_TAG_restrict_type", "DW_TAG_array_type"):
        return Type("aggregate", size)
    inner = describe_type(entry, fortran=fortran, hops=hops + 1)
    if entry.tag in _POINTERS:
        if inner.kind != "aggregate" or not inner.rank:
            return Type("pointer", 8, rank=1)
        strides = (inner.size, *inner.strides) if inner.size and inner.strides else inner.strides
        return Type("pointer", 8, rank=1 + inner.rank, strides=strides)
    if entry.tag != "DW_TAG_array_type":
        return inner._replace(restrict=inner.restrict or entry.tag == "DW_TAG_restrict_type")
    size, rank = inner.size, inner.rank if inner.kind == "aggregate" else 0
    open_ended = False
    strides = inner.strides if inner.kind == "aggregate" else ()
    dimensions = list(entry.iter_children())
    for dimension in dimensions if fortran else dimensions[::-1]:  # the fastest first
        open_ended |= not {"DW_AT_upper_bound", "DW_AT_count"} & dimension.attributes.keys()
        extent = _extent(dimension, first=int(fortran))
        strides = (size, *strides) if size else strides
        size, rank = size * extent if size and extent else None, rank + 1
    if "DW_AT_data_location" in entry.attributes:
        size = _DESCRIPTOR_BYTES + _DIMENSION_BYTES * rank
        strides = strides[-1:]
    restrict = fortran and "DW_AT_associated" not in entry.attributes
    return Type("aggregate", size, restrict, rank, open_ended, strides)


def members_of(die: Any) -> tuple[tuple[int, str], ...]:
    link = "."
    for _ in range(_MAX_HOPS):
        typed = holder(die, "DW_AT_type")
        if typed is None or typed.attributes["DW_AT_type"].form == "DW_FORM_ref_sig8":
            break
        die = typed.get_DIE_from_attribute("DW_AT_type")
        if die.tag in ("DW_TAG_structure_type", "DW_TAG_class_type"):
            return tuple((offset, name and link + name) for offset, name in _members(die))
        link = "->" if die.tag == "DW_TAG_pointer_type" else link
        if die.tag not in (*_TRANSPARENT, *_POINTERS, "DW_TAG_restrict_type"):
            break
    return ()


@lru_cache(maxsize=16)
def _members(structure: Any) -> tuple[tuple[int, str], ...]:
    """A base class, and the inside of a library's container, have no name of use to the user."""
    found = [
        (offset, text(member, "DW_AT_name") or "")
        for member in structure.iter_children()
        if (offset := _constant(member, "DW_AT_data_member_location")) is not None
    ]
    return tuple(sorted((offset, "" if name[:1] == "_" else name) for offset, name in found))


def _extent(dimension: Any, first: int) -> int | None:
    if "DW_AT_lower_bound" in dimension.attributes:
        lower = _constant(dimension, "DW_AT_lower_bound")
    else:
        lower = first
    upper = _constant(dimension, "DW_AT_upper_bound")
    if lower is None or upper is None:
        return _constant(dimension, "DW_AT_count")
    return upper - lower + 1


def _constant(die: Any, name: str) -> int | None:
    attribute = die.attributes.get(name)
    return (
        int(attribute.value) if attribute and attribute.form.startswith(_CONSTANT_FORMS) else None
    )


def declared_at(die: Any, address: int, *, fortran: bool) -> Variable:
    """One that another file defines."""
    found, name = describe_type(die, fortran=fortran), text(die, "DW_AT_name") or ""
    return Variable(name=name, parameter=False, address=address, **found._asdict())


def read_variable(
    die: Any, frame_base: int | None, *, fortran: bool, x86: bool = False
) -> Variable | None:
    """`frame_base` is the function's frame base, from the stack pointer on entry."""
    parameter = die.tag == "DW_TAG_formal_parameter"
    location = die.attributes.get("DW_AT_location")
    code = bytes(location.value) if location and isinstance(location.value, list) else b""
    frame = address = None
    relative: tuple[Pointer, int] | None = None
    rest = b""
    bases: dict[int, int | Pointer | None] = {
        _FRAME_OFFSET: frame_base,
        **(_X86_OFFSETS if x86 else {}),
    }
    if code and code[0] == _ADDRESS:
        address, rest = int.from_bytes(code[1:9], "little"), code[9:]
    elif code and code[0] == _ADDRESS_INDEX:  # clang has a table of them
        stream = io.BytesIO(code[1:])
        index, rest = _UNSIGNED.parse_stream(stream), stream.read()
        address = die.dwarfinfo.get_addr(die.cu, index)
    elif code and (base := bases.get(code[0])) is not None:
        stream = io.BytesIO(code[1:])
        offset, rest = _SIGNED.parse_stream(stream), stream.read()
        frame, relative = (base + offset, None) if isinstance(base, int) else (None, (base, offset))
    if rest not in (b"", bytes([_DEREFERENCE])):
        frame = address = relative = None
    if frame is None and address is None and relative is None and not parameter:
        return None
    found = describe_type(die, fortran=fortran)
    name = text(die, "DW_AT_name") or ""
    line, column = (inherited(die, f"DW_AT_decl_{part}") for part in ("line", "column"))
    declared = Position("", line, column) if isinstance(line, int) else None
    return Variable(
        name=name,
        parameter=parameter,
        frame=frame,
        relative=relative,
        address=address,
        indirect=bool(rest),
        declared=declared,
        **found._asdict(),
    )
