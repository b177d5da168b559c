"""Names the calls and loops of a symbol, so that an edit elsewhere in the symbol renames none of them."""

from collections import Counter

from guards.ir import nodes as n
from guards.ir.facts import Body


def site_labels(body: Body) -> dict[int, str]:
    """Returns a label for each call and loop, by offset. The second call of an `Error` is `Error 2`."""
    words: dict[int, str] = {}
    for node in body.nodes:
        if type(node) is n.Call:
            words.setdefault(node.offset, n.last_name(body.nodes[node.callee]) or "")
        elif type(node) is n.OrderOf:
            words.setdefault(node.offset, "for")
    counts = Counter[str]()
    for offset in sorted(words):
        counts[words[offset]] += 1
        words[offset] += f" {counts[words[offset]]}"
    return words
