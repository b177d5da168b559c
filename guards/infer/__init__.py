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

Words for kinds of value:

    outside          Not the project's own, which is *first-party*. The catalogue describes outside code.
    handed in        Supplied by the scope's caller, as the arguments of a guarded function are.
    granted          Handed in, or described by an annotation. Its use is the caller's to allow. (`grants`)
    ambient          An outside object whose impure methods are findings: not granted, or data such as a path.
    handle           An outside object that bears on a rule, such as a `Path`, and is kept past the caps.
                     Sets are no handles, nor are types as common as `datetime`. (`Widening.is_handle`)
    notable          Worth keeping where the rest is dropped. `NotableStep` keeps handles and functions, and
                     `Widening.is_notable` accepts the outside objects that bear on a rule, sets included.
    fragile          A set, an order, a mark, a naive datetime, an authority or a handle's method. A large
                     graph may lose these.
    matters          Said of a value with which code could do more than its own text shows. (`widening`)
    lost             An unknown value of which nothing is known. Its methods are *matched by name*: `x.tick()`
                     may call the `tick` of any class that reached code has made.
    loose            A function that went to code that the guard lost track of. A lost callee may be any such.
    released         Let out to the scope's caller, who may hand it back.
    step             An attribute, an item, a call or a filter that is taken from a value. (`steps`) Where a
                     workflow is concerned, it is instead a function that the framework runs and records.
    vague            A pending value that has forgotten its later steps, since they passed a cap. (`pendings`)
    order            The value `Unordered`: the list `[x for x in tags]` took its order from a set. (`sets`)
    record           A class whose constructor is generated from its fields, such as a dataclass.

Other words:

    exact, rough     A summary is exact until it *overflows* a cap. It is then computed roughly. (`solver`)
    proviso          A guard on an attribute, as in `if self.at is None:`. It waits for that slot.
    fill             An assignment that only works out an attribute on first use. (`fills`)
    mention          An edge to code that may run later, if at all. Importing does not follow it.
    duty             What a decorator makes of a function, such as an entry point or a boundary. (`duties`)
    second rule      A rule of the catalogue that counts only in a scope that asks for it. (`cases`)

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
