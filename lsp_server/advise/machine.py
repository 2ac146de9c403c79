"""Machine descriptions: a TOML file with one table for each unit."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, get_args

UnitKind = Literal["cpu", "many_core", "gpu", "vector_engine"]

FORMAT = 1
PRESETS = Path(__file__).parent / "machines"
UNIT_NAMES: Mapping[str, str] = {
    "cpu": "CPU",
    "many_core": "many-core",
    "gpu": "GPU",
    "vector_engine": "vector engine",
}
_MAX_BYTES = 1 << 20


class MachineError(Exception):
    """A machine that cannot be used. The message names the file and the key."""


@dataclass(frozen=True)
class Unit:
    kind: UnitKind
    name: str
    fp64_tflops: float
    bandwidth_gbs: float
    fp32_tflops: float
    cache_mb: float
    parallelism: float
    """How many iterations keep it busy."""
    launch_us: float
    transfer_gbs: float
    """Of its link to the host. Infinite if it shares the host's memory."""
    blas: str
    fft: str


@dataclass(frozen=True)
class Machine:
    name: str
    units: tuple[Unit, ...]
    """The CPU is first."""


# Typical of each kind, for a file that gives only the flop rate and the bandwidth.
_DEFAULTS: Mapping[str, Mapping[str, float]] = {
    "cpu": {"cache_mb": 64, "parallelism": 64, "launch_us": 3, "transfer_gbs": math.inf},
    "many_core": {"cache_mb": 32, "parallelism": 400, "launch_us": 5, "transfer_gbs": 12},
    "gpu": {"cache_mb": 40, "parallelism": 100_000, "launch_us": 8, "transfer_gbs": 14},
    "vector_engine": {"cache_mb": 16, "parallelism": 2048, "launch_us": 5, "transfer_gbs": 12},
}
_LIBRARIES = {"blas": "the vendor's BLAS", "fft": "the vendor's FFT"}
_NUMBERS = [f.name for f in fields(Unit) if f.name not in ("kind", "name", *_LIBRARIES)]


def presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def load_machine(name: str) -> Machine:
    """`name` is a preset or the path of a file."""
    path = PRESETS / f"{name}.toml" if name in presets() else Path(name)
    try:
        if not path.is_file():
            raise MachineError(
                f"there is no machine `{name}`; give a TOML file or one of: {', '.join(presets())}"
            )
        if path.stat().st_size > _MAX_BYTES:
            raise MachineError(f"{path}: it is over the limit of 1 MB, so it is not a machine file")
        table = _parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise MachineError(f"cannot read the machine file {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise MachineError(f"{path}: it is not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MachineError(f"{path}: it is not valid TOML: {error}") from error
    try:
        return _machine(table, path.stem)
    except MachineError as error:
        raise MachineError(f"{path}: {error}") from None


@lru_cache(maxsize=1)
def _parse(text: str) -> dict[str, Any]:
    """A worker reads the file again for each object."""
    return tomllib.loads(text)


def _machine(table: dict[str, Any], default_name: str) -> Machine:
    if table.get("format", FORMAT) != FORMAT:
        raise MachineError(
            f"`format` is {table['format']!r}, but this dwarflens reads only `format = {FORMAT}`"
        )
    kinds = get_args(UnitKind)
    _check_keys(table, ("format", "name", *kinds), "")
    if "cpu" not in table:
        raise MachineError("`[cpu]` is missing; every machine has one, to compare the others with")
    units = tuple(_unit(kind, table[kind]) for kind in kinds if kind in table)
    return Machine(_text(table, "name", default_name, ""), units)


def _unit(kind: UnitKind, table: object) -> Unit:
    if not isinstance(table, dict):
        raise MachineError(f"`{kind}` must be a table, written `[{kind}]`")
    _check_keys(table, ("name", *_NUMBERS, *_LIBRARIES), f"{kind}.")
    numbers = dict(_DEFAULTS[kind])
    for key in _NUMBERS:
        value = table.get(key, numbers.get(key))
        if value is None and key == "fp32_tflops":
            value = 2 * numbers["fp64_tflops"]
        if value is None:
            raise MachineError(f"`{kind}.{key}` is missing")
        usable = isinstance(value, int | float) and not isinstance(value, bool) and value > 0
        if not usable or (value > 1e12 and key != "transfer_gbs"):
            raise MachineError(f"`{kind}.{key}` must be a positive number, not {value!r}")
        numbers[key] = float(min(value, 1e12))
    name, blas, fft = (
        _text(table, key, default, f"{kind}.")
        for key, default in {"name": UNIT_NAMES[kind], **_LIBRARIES}.items()
    )
    return Unit(kind, name, blas=blas, fft=fft, **numbers)


def _text(table: dict[str, Any], key: str, default: str, prefix: str) -> str:
    value = table.get(key, default)
    if not isinstance(value, str):
        raise MachineError(f"`{prefix}{key}` must be a string, not {value!r}")
    return value


def _check_keys(table: dict[str, Any], allowed: tuple[str, ...], prefix: str) -> None:
    for key in table:
        if key not in allowed:
            raise MachineError(f"`{prefix}{key}` is not a key; the keys are {', '.join(allowed)}")
