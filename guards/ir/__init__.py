"""The typed facts of one file: its intermediate representation, or IR.

A file is a list of *symbols*: its definitions and statements outside every function. A symbol's body holds
*nodes*, which say how values are computed, and *uses*, which say what the code does with them.

    def stamp(clock):       node 1  Parameter(clock)
        return clock.now()  node 2  Attribute(1, "now")     use Names(2)
                            node 3  Call(2)                 use Calls(3)

A local variable is simply the node that it was last given. Facts depend on the file's bytes and on nothing
else, so they are cached by content.

The records are in `nodes`, `uses`, `facts` and `structure`. *Lowering* makes them from the syntax tree. It
starts at `lower.facts_of`, and has three steps:

1. One walk reads the file from top to bottom. Its *readers* call each other through `lower.Lowering`.

    statements     `statements` follows control flow. It hands the larger kinds of statement to
                   `assignments`, `imports`, `definitions`, `classes`, `loops` and `patterns`.
    expressions    `expressions`, `calls` and `annotations`. `destinations` says where a value goes.
    variables      `names` resolves and binds them. `additions` and `parts` follow what gets into containers.
    branches       `conditions`, `comparisons` and `paths` note what a test shows.
    state          `scopes` has the locals, `rounds` the open loops, and `drafts` the unfinished symbols.

2. Three analyses of the whole file amend the drafts: `addresses`, then `helpers`, then `privacy`.
3. `drafts` encodes each symbol, once `dataflow` has worked out which nodes its functions need.

The other modules are analyses beside the walk, which the readers consult:

    order          `passes` judges whether the passes of a loop conflict, and `ranks` whether a sort can tie.
                   `sorting`, `worklists` and `interruptions` recognise special cases.
    dead branches  `dormancy` and `versions`.
    computed names `templates` and `name_lists`, for `getattr` and `setattr`.
    idioms         `awaits`, `generics`, `getters`, `laziness` and `seeding`.
    structure      `records` takes notes for the structural rules.
    syntax         `trees` answers small questions for all the others.

Throughout, a *display* is a container that is written out, such as `[a, b]`, and a *pass* is one iteration
of a loop. The *text* of some code is its syntax, as opposed to the types that inference finds later.
"""
