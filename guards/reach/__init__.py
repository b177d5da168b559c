"""Builds the graph of all that some code reaches, and finds the sinks in it.

    root           Where the search starts: a guarded symbol, with any arguments. (`roots`)
    node, link     A piece of code or an operation, and an edge that calls or mentions another. (`graph`)
    exploration    The graph from some roots. Guarded code follows all links, and importing only calls.
    heap           What the reached code has stored in each slot, and which classes it has made. (`heap`)
    cell           What one pending value has turned out to be. (`cells`, `contents`, `waves`)
    widened        Said of a cell that had too many objects, and has lost them. (`crowding`, `losses`)
    scale          How many cells a search has, and so how much it may guess. (`scale`, `guessing`)
    released       Said of an instance that guarded code lets go, so that a caller may hand it back.
    idle           Said of a value that the roots have reckoned with. It needs no node. (`novelty`, `pruning`)
    admission      Which specialisations get a node of their own. The rest are joined. (`admission`)
    coarsening     What is kept of a call once a search has very many. (`coarsening`)
    by name        The last resort for a lost receiver: the methods of that name in all the classes made.
    trimming       Dropping, once the search has ended, what no rule can find anything along. (`trimming`)
    lead           A sink that a node can get to, with a shortest way there. (`leads`)
    revision       Reusing a kept graph after edits that do not steer its search. (`memory`, `revision`)
    writer         Code that changes a global, anywhere in the project. (`writers`)

An example:

    class Service:                              # in lib
        def __init__(self, clock): self.clock = clock
        def start(self): return self.clock.now()

    def run():                                  # guarded
        return Service(SystemClock()).start()

The root `run` links to `Service.__init__` and to `Service.start`. The first stores the clock in the slot
`clock` of that instance. The second has a call whose callee is pending on that slot. Once no more code is
found, the heap fills it in, and the call links to `SystemClock.now`, where the sink is. All of this depends
on what else is reached, so a graph is reused whole or not at all.
"""
