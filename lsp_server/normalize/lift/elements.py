"""The sizes of the elements that a vector instruction works on, as far as its name tells."""

import re
from functools import lru_cache

from lsp_server.normalize.lift.instruction import Instruction

INTEGER_BYTES = 4
"""The guess where no instruction tells."""

_BYTES = {"B": 1, "W": 2, "D": 4, "Q": 8, "PS": 4, "PD": 8, "DQ": 4, "QQ": 8, "SS": 4, "SD": 8}
# Compilers use moves, integer logic and the general shuffles for elements of any size.
_TELLING = re.compile(
    r"V?(?:CVTT?U?(PS|PD|DQ|QQ)2U?(PS|PD|DQ|QQ)|PMOV(?:[SZ]X|U?S)?([BWDQ])([BWDQ])"
    r"|PACK[SU]S([WD])([BW])|PUNPCK[LH]([BW])([WD])|PMADD(W)(D)|PSAD(B)W|PMULU?(D)(Q)"
    r"|P(?:ADD|SUB|MUL|AVG|MIN|MAX|ABS|CMP|BROADCAST|S[LR][LA]V?(?!DQ))\w*([BWDQ])"
    r"|(?:ADD|SUB|MUL|DIV|SQRT|MIN|MAX|CMP|F|AND|SHUF|RNDSCALE)\w*(PS|PD)|BROADCAST(SS|SD)"
    r"|PERM(?:[TI]2)?(W))"
)


def element_sizes(instruction: Instruction) -> tuple[int, ...]:
    """Those that it takes and that it gives."""
    named = _named(instruction.mnemonic)
    return named or ((instruction.lane_bytes,) if instruction.lane_bytes else ())


@lru_cache(maxsize=2048)
def _named(mnemonic: str) -> tuple[int, ...]:
    found = _TELLING.fullmatch(mnemonic.upper())
    return tuple(_BYTES[letters] for letters in found.groups() if letters) if found else ()
