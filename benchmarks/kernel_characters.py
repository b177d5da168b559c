"""Print the table in `kernel/spine/characters.py`, from one interpreter for each version of Unicode.

python benchmarks/kernel_characters.py PYTHON3.11 PYTHON3.12 PYTHON3.13 PYTHON3.14
"""

import argparse
import re
import subprocess
import sys
import unicodedata
from itertools import pairwise


def host_class(char: str) -> str:
    """The letter that the table has for `char`, by this interpreter's own string methods."""
    if char.isdecimal():
        return "d"
    if char.isnumeric():
        return "n"
    if char.isalpha():
        return "l" if char.islower() else "c" if f"a{char}".islower() else "u"
    return "s" if char.isspace() else "x"


def runs(classes: str) -> str:
    found = (match[0] for match in re.finditer(r"(?:ul)+|(.)\1*", classes))
    counted = ((len(run) // 2, "p") if run.startswith("ul") else (len(run), run[0]) for run in found)
    return "".join(f"{count if count > 1 else ''}{letter}" for count, letter in counted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", help="oldest first; with none, print this one's classes")
    pythons = parser.parse_args().pythons
    if not pythons:
        print(unicodedata.unidata_version, "".join(map(host_class, map(chr, range(sys.maxunicode + 1)))))
        return
    tables = [subprocess.check_output([python, __file__], text=True).split() for python in pythons]
    for (_, before), (version, after) in pairwise([("", "x" * (sys.maxunicode + 1)), *tables]):
        changes = "".join("x" if old == new else new for old, new in zip(before, after, strict=True))
        assert all(old == new or new != "x" for old, new in zip(before, after, strict=True))
        print(version, runs(changes.rstrip("x")))


if __name__ == "__main__":
    main()
