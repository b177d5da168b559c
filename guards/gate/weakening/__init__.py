"""`weakened-gate`: compares a change with its merge base, by the policy that the base had.

    version      The project at one of the two commits, read by some policy. (`versions`)
    address      A file and a name in it. Unlike a dotted name, it does not depend on `roots`.
    move         A definition that has gone from one address and come up at another. (`moves`)
    heir         A scope of the change's policy that holds code which a locked scope held. (`succession`)

An example: the base locks `core`, and the change splits that scope into `core.tax` and `core.rates`. Both
are heirs. Each must ask all that `core` did (`locks`), no locked code may be left without one, and together
they may excuse no use that `core` did not (`excuses`). A pin needs no heir: the base's policy reads both
versions, and the code behind the name must be the same (`pins`).
"""
