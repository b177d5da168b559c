"""From values to effects. `reading` takes the uses of one piece of code, and turns them into operations.

Each other module performs one family of operations. They run after the values have settled, so they may ask
what a value is *not*, as in "this argument is never None".
"""
