"""Works out what each expression may hold, and what each piece of code therefore does.

Inference never asks what is reached. It answers questions about one piece of code at a time, and every answer
can be cached until that code, or something that it consulted, is edited.

    value            One thing that an expression may hold. An expression has a set of them. (`values`)
    widening         Replacing a value that has grown past a cap by an unknown one that covers it. (`caps`)
    thinning         The same for an expression that has too many values.
    binding          A parameter, with one value that it is given.
    specialisation   A function with the bindings of one call. (`points`)
    mark             A value that says that the object beside it outlives a call. (`sharing`)
    guard            A condition on a parameter, by which a call may rule out a branch. (`branches`)
    summary          What a function returns, in terms of its arguments. (`calls`)
    transfer         The same for an outside function, from the catalogue. (`transfer`)
    slot             Somewhere that other code stores values, such as an attribute of an instance.
    pending value    Whatever a slot turns out to hold. Only `reach` knows, since that depends on what runs.
    relay            A pending result that has a pending argument in it. (`deferring`)
    operation        Something that code does to values, such as calling them. (`operations`)
    effect           What comes of one: an edge to more code, a sink, a store. (`effects`)
    basis            What an answer rests on, and so which edits outdate it. (`provenance`)
    sink             A use of an authority.

An example:

    def load(source):               # in lib
        return source.read_text()

    def rates():                    # guarded
        return load(Path("rates.csv"))

In `rates`, the argument is `Object("pathlib.Path")`, so the call has one effect: an edge to the
specialisation of `load` that binds `source` to that value. There, `source.read_text` is looked up in the
catalogue, and the effect is the sink `filesystem`. A caller that passes an object of its own gets another
specialisation, with an edge to that object's method and no sink.
"""
