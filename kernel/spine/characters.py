"""Character classes that are the same on every Python.

What `str.isalpha`, `str.isnumeric` and `\\w` say depends on the host's version of Unicode: "京" is a letter
on Python 3.11 and a number on 3.13. So a text is read through its outline, in which each character outside
ASCII is replaced by one of its class that all versions agree on. The outline of "Zoë ४" is "Zoé ٣".
"""

import functools
import re

__all__ = ["UNICODE_VERSIONS", "outline"]

UNICODE_VERSIONS = ("14.0.0", "15.0.0", "15.1.0", "16.0.0")
"""Those of Python 3.11 to 3.14. New traces are always read by the first."""

# Decimal digit, other number, lower case, upper case, letter without case, space, anything else.
_STAND_INS = "dnlucsx", "\u0663\u00bd\u00e9\u00c9\u30a2 \u25a1"
_KEPT = "€£¥¢₹±\u2212\u2019\ufeff\u0130\u212a"  # Read as themselves. The last two lower to ASCII letters.


def outline(text: str, version: str) -> str:
    if text.isascii():
        return text
    stand_ins, classes = dict(zip(*_STAND_INS, strict=True)), _classes(version)
    return "".join(c if c.isascii() or c in _KEPT else stand_ins[classes.get(ord(c), "x")] for c in text)


@functools.cache
def _classes(version: str) -> dict[int, str]:
    classes: dict[int, str] = {}
    for runs in re.split(r"[.0-9]{6}:", "".join(_TABLE.split()))[1 : UNICODE_VERSIONS.index(version) + 2]:
        letters = re.sub(r"([0-9]+)(.)", lambda run: run[2] * int(run[1]), runs).replace("p", "ul")
        classes |= {code: letter for code, letter in enumerate(letters) if letter != "x"}
    return classes


# From benchmarks/kernel_characters.py. For each version, runs of code points from zero: "26u" is 26 upper
# case letters, and "p" an upper and a lower one. After the first version, "x" is what did not change.
_TABLE = """
14.0.0:9x5s14x5s15x10d7x26u6x26l10xs26xs9xl7x2nxl3xnlx3nx23ux7u24lx8l28pl8pl23p2ul2p2l2ulp2ul3u2l4ul2ul3u3l2ul
2ul2p2ulplp2ul3ulp2u2lcp2l4c2ul2ul2ul8pl9pl2ulp3ul29p6l2ul2u2lp4ul4p68lc36l7c2l4x12c14x5l7xcxc129x2pcxp2x4lxu6
xux3uxux2ul17ux9u35lpl3u3l12p4lpxp2u2l51u48l17p8x27p2ul6pl48px38u2xc6x41l71x27c4x4c45x43c21x10d4x2cx99cxc15x2c
7x2c10d3c2xc16xcx30c29x89c11xc14x10d33c9x2c4xc5x22c4xc9xc3xc23x25c7x11c5x24cx6c17x42c58x54c3xc18xc7x10c4x10dx1
6c4x8c2x2c2x22cx7cxc3x4c3xc16xc13x2cx3c4x10d2c2x6n2xc8x6c4x2c2x22cx7cx2cx2cx2c31x4cxc7x10d2x3c16x9cx3cx22cx7cx
2cx5c3xc18xc15x2c4x10d9xc11x8c2x2c2x22cx7cx2cx5c3xc30x2cx3c4x10dxc6n11xcx6c3x3cx4c3x2cxcx2c3x2c3x3c3x12c22xc21
x10d3n18x8cx3cx23cx16c3xc26x3c2xc2x2c4x10d8x7nxc4x8cx3cx23cx10cx5c3xc31x2cx2c4x10dx2c17x9cx3cx41c2xc16xc5x3cx7
n3c4x10d9nx6c5x18c3x24cx9cxc2x7c31x10d17x48cx2c12x7c9x10d39x2cxcx5cx24cxcx10cx2c9xc2x5cxc9x10d2x4c32xc31x10d10
n12x8cx36c27x5c115x43c20xc10d6x6c4x4c3xc3x2c7x3c4x13c12xcx10d6x38uxu5xu2x43lxc3l329cx4c2x7cxcx4c2x41cx4c2x33cx
4c2x7cxcx4c2x15cx57cx4c2x67c14x20n3x16c16x86u2x6l3x620c2x17cs26c5x75c3x3n8c7x18c13x19c14x18c14x13cx3c15x52c35x
c4xc3x10d6x10n22x10d6x89c7x5c2x34cxc5x70c10x31c39x10d30c2x5c11x44c4x26c6x10dn37x23c9x53c43x10d6x10d13xc93x47c1
7x8c3x10d41x30c13x2c10d44c26x36c28x10d3x3c10d36c2x9l7x43u2x3u41x4cx6cx2c3xc5x192l64x75p8l49p8l8u6l2x6u2x8l8u8l
8u6l2x6u2x8lxuxuxuxp7l8u14l2x8l8u8l8u8l8u5lx2l5uxl3x3lx2l5u3x4l2x2l4u4x8l5u5x3lx2l5u3x11s29x2s5xs47xs16xnl2x6n
5xl10n6x13l101xu4xu2xl3u2l3ulxu3x5u6xuxuxux4uxl4ul4cl2x2l2u5xp3l4xlx51np5n726x60n78x22n630x30n1132x48u48lp3u2l
3p4ulplp7l3ul49pl6x2p3xp9xn2x38lxl5xl2x56c7xc16x23c9x7cx7cx7cx7cx7cx7cx7cx7c80xc464xs4x2cn25x9n7x5c2x3n2c4x86c
6x3cx90cx4c5x43cx94c3x4n10x32c48x16c32x10n30x8nx15n32x10n39x15n320x5cn125cn934cn802cn4722c64xn2cn3cncn83cn46cn
7cncn40c2n30cn8cn36cn98cn403cn65cn34cncncn467cnc3n6cn116c4n790cn533cn7cn1408cn131c2n12c3ncn1005cn77cn1157cn184
3cn1167cn743cn2567cn933cn2177cn4cn124cn2288cn36cn5cn43cn125cn3478c67x46c2x269c3x16c10d2c20x23pc16xc14p2l2x70c1
0n39x9c2x7p2l31p9l2p2ul4pc2x2pc2p2l10p5ul5ul7p4ulp5xpxlxl2p24x3cpc3l7cx3cx4cx23c13x6n10x52c14x50c28x10d24x6c3x
cx2cx10d28c10x23c25x29c7x47c28xc10d6x5cx10c10d5cx41c23x3cx8c4x10d6x23c3xc3x50cxc3x2c2x5c2xcxc24x3c2x11c7x3c12x
6c2x6c2x6c9x7cx7cx43lx13lc6x80l35c13x10d6x11172c12x23c4x49c8452x107cn7cn4cn57cn30cncn41cn112c2x106c38x7l12x5l5
xcx10cx13cx5cxcx2cx2cx108c33x363c18x64c2x54c40x12c116x5cx135c19x10d7x26u6x26l11x89c3x6c2x6c2x6c2x3c35x12cx26cx
19cx2cx15c2x14c34x123c12x45n12x57n17x2n244x29c3x49c16x27n4x32c4n9x20cn8cn5x38c10x30c2x36c4x8cx5n42x40u40l78c2x
10d6x36u4x36l4x40c8x52c12x11ux15ux7ux2ux11lx15lx7lx2l67x311c9x22c10x8c24xl2c3lx42lx9l69x6c2xcx44cx2c3xc2x23c2x
8n23c2x7n31c8x9n48x19cx2c5x5n22c6n4x26c70x56c4x2n2c16n2x46nc15x4cx3cx29c10x9n23x29c2nx29c3n32x8cx28c6x5n16x54c
10x22c2x8n19c5x8n18c23x7n80x73c55x51u13x51l7x6n36c12x10d294x31nx42c6x2c78x29c10nc8x22c11x4n27x18c46x21c7n20x23
c12x53c26x20n10dx2c2xc13x45c32x25c7x10d9x36c15x10d4xc2xc8x35c3xc12x48c14x4c11x10dcxc4x20n11x18cx25c84x7cxcx4cx
15cx10c7x47c17x10d11x8c2x2c2x22cx7cx2cx5c3xc18xc12x5c158x53c18x4c5x10d5x3c30x48c20x2cxc8x10d166x47c41x4c36x48c
20xc11x10d38x43c13xc7x10d54x27c21x10d2n4x7c185x44c116x32u32l10d9n12x8c2xc2x8cx2cx24c15xcxc14x10d70x8c2x39c16xc
xc28xc10x40c7xc21xc11x46c19xc18x73c263x9cx37c17xc15x10d19n5x30c112x7cx2cx38c21xc9x10d6x6cx2cx32c14xc7x10d310x1
9c189xc15x21n43x922c102x111n17x196c2636x97c15x1071c4049x583c8633x569c7x31cx10d6x79cx10d6x30c18x48c16x4c12x10dx
7nx21c5x19c688x32u32l23n105x75c5xc66x13c64x2cxc28x6136c8x1238c42x9c8935x4cx7cx2cx291c45x3c17x4c8x396c2308x107c
5x13c3x9c7x10c5702x20n108x25n135x26u26l26u7lx18l26u26lux2u2xu2x2u2x4ux8u4lxlx7lx11l26u26l2ux4u2x8ux7ux26l2ux4u
x5uxu3x7ux26l26u26l26u26l26u26l26u26l26u26l26u28l2x25ux25lx6l25ux25lx6l25ux25lx6l25ux25lx6l25ux25lx6lp2x50d179
2x10lc20l481x45c10x7c2x10d4xc321x30c18x44c4x10d1254x7cx4cx2cx15cx197c2x9n48x34u34l7xc4x10d791x59nx3nx4n76x45nx
15n194x4cx27cx2cxc2xcx10cx4cxcxc6xc4xcxcxcx3cx2cxc2xcxcxcxcxcx2cxc2x4cx7cx4cx4cxcx10cx17c5x3cx5cx17c580x13n278
7x10d1030xcn98cn125cn62cn2056cn88cn8cn15cn333cn18cn27cn6262cn1543cn4482cn10065cn17522c32x4153c7x222c2x5762c14x
7473c3103x144cn397c1506x4939c 15.0.0:4348xl38645x3l884xl26325x2c3265xcx13cx34c28x10d5333xc17x6c31979xc34xc8554
x20n3153x6l261x62l1122x28c4x10d53823xc23574x4192c
15.1.0:20004xn135xn316xn28xn4809xn2637xn2422xn855xn6176xn666xn153414x622c 16.0.0:7305xp35648x2ul12xpu24035x52c
1868x10d6c22u9xc22l316x3c1211x10cxc2xcx38cxc25xcxc764x20d1244x33c15x10d6246x3995c7429x30c18x10d3078x45c3x10d80
69xc16368x10d6358x30c2xc10d"""
