"""What an expression is sure to be, which is what makes a fix safe.

The engine asks what a value *may* reach, and cares nothing for plain data. Sorting needs the opposite: that
every element *must* be a string. So here an expression has a set of *kinds*, one for each thing that it can
be, and whatever is not understood adds `UNKNOWN`. Annotations are believed, unless
`aliases.contents` sees code that belies them.

    seen = set()           # `seen` is a set of TEXT, since only a string is ever added to it.
    seen.add(f"#{n}")      # After `collect(seen)`, it would be a set of TEXT or UNKNOWN.
"""
