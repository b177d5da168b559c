"""Fixes: edits to the source that make a finding go away.

A *use* is a line at which a finding ends. `ordering`, `encodings` and `workflows` each look at the code
there and *propose* edits. `kinds` tells them what an expression is sure to be, and `aliases` where else a set
goes. `planning` then checks the project with the edits as unsaved text, and keeps those after which the use
is gone and nothing new has come.

    def label(tags: set[str]):
        return ",".join(tags)      # a use of `order`. `tags` is sure to be a set of strings, and `join`
                                   # takes a list as well, so the proposal is `sorted(tags)`
"""
