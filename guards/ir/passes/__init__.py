"""Whether the passes of a loop can be taken in any order, as far as their text shows.

They can if no two *conflict*: if what one writes commutes with what another writes, and none reads how far
the others have got. The calls of a function are judged as the passes of a loop are. What turns on types, such
as whether `+=` adds numbers or joins strings, is left to `infer/perform/commuting.py`.

    place      A variable, or a path from one, such as `self.totals[kind]`. (`places`)
    key        A computed step of a place. Under its *own* key, such as the element, a pass meets no other.
    action     A statement, with the conditions on which a pass runs it. (`actions`)
    steady     The same in all the passes that agree on the keys in question. (`variables`)
    write      A change to a place. Those of one kind commute, as additions do. (`writes`, `one_pass`)
    read       A look at a place. If other passes write it, only steady things may come of that. (`progress`)
    stop       A `break`, a `return` or a `raise`, which leaves the other passes undone. (`stops`, `limits`)

`loops` and `functions` give the verdicts, and `comprehensions` restates one as a loop. An example:

    for name in names:
        if name[0] not in initials:
            initials.add(name[0])
            count += 1                  # steady, whichever name is the first with its initial
            heads.add(name)             # not steady, so the order shows
"""
