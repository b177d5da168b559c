"""The expressions that may be one and the same set, which are its *aliases*.

Two iterations over one set agree, and working code may rely on that. So a fix must know of them all:

    def upper(names): return [each.upper() for each in names]
    def table(tags): return dict(zip(tags, upper(tags)))       # `names` and both `tags` are aliases

A *link* says that a value gets from one *place*, such as an expression or a variable, to another. `links` and
`calls` find those of a file, and `search` follows them in both directions. A set may be inside containers
on the way, and their number is its *depth*. `iterations` says which aliases let the order show, and
`contents` what is put into them.
"""
