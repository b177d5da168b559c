"""The typed facts of one file: its intermediate representation, or IR.

A file is a list of *symbols*: its definitions and statements outside every function. A symbol's body holds
*nodes*, which say how values are computed, and *uses*, which say what the code does with them.

    def stamp(clock):       node 1  Parameter(clock)
        return clock.now()  node 2  Attribute(1, "now")     use Names(2)
                            node 3  Call(2)                 use Calls(3)

A local variable is simply the node that it was last given. Facts depend on the file's bytes and on nothing
else, so they are cached by content.

`nodes`, `uses` and `facts` are the records. `lower` makes them, with `names` for scopes, `additions` for what
gets into containers, `loops` and `passes` for what a loop's order decides, and `records` for the structural
rules.
"""
