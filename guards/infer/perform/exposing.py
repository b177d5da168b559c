"""Where an order that differs between runs, or an address, gets out."""

from msgspec.structs import replace

from guards.catalogue.behaviour import Trait
from guards.infer import values as v
from guards.infer.classes import DeclaredField
from guards.infer.effects import Sink, Source, Way, When
from guards.infer.inference import Inference
from guards.infer.operations import Encoder, Expose, Invoke, Operate
from guards.infer.perform.outcome import Outcome
from guards.infer.perform.serializing import Serializing
from guards.infer.program import Program
from guards.infer.sets import has_order, is_mapping_order
from guards.infer.values import Value, Values
from guards.ir.uses import Exposure

_FORMATTING = ("__format__", "__str__", "__repr__")


def order_sink(value: Value, program: Program) -> Sink:
    """The finding for a set, or for a container that took its order from one."""
    held = v.innermost(value)
    lister = held.lister if type(held) is v.Unordered else ""
    if lister and lister != v.POPPED.lister:
        return Sink("order", lister, Way.LISTING_ORDER)
    site = held.site if type(held) is v.Unordered else None
    source = Source(site.symbol, program.offset_of(site)) if site else None
    return Sink("order", lister or "builtins.set", Way.SET_ORDER, source=source)


def letting_out(values: Values, *, mappings: bool) -> Expose:
    """Returns the operation that exposes each order within the values.

    A list's order always counts. A mapping's counts only with `mappings`, since it may only be looked in.
    """
    orders = frozenset(each for each in map(v.innermost, values) if has_order(each, mappings=mappings))
    return Expose(orders, Exposure.WHOLE if mappings else Exposure.POSITION)


class Exposing:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._classes = inference.classes
        self._serializing = Serializing(inference)

    def expose(self, expose: Expose, outcome: Outcome) -> None:
        exposure, encoder = expose.exposure, expose.encoder
        values = self._encoded(expose.subject, encoder, outcome) if encoder else expose.subject
        if exposure is Exposure.SEQUENCE and (orders := self._inference.sets.iterated(values) - values):
            outcome.do(Expose(orders, Exposure.POSITION))
        is_text = exposure in (Exposure.TEXT, Exposure.MESSAGE)
        if is_text or exposure is Exposure.WHOLE:
            inner = frozenset(v.innermost(each) for each in values if _holds_for_sure(each))
            inner -= {each for each in inner if type(each) is v.Plain}
            is_listed = exposure is Exposure.TEXT and not encoder and _is_container_alone(values)
            outcome.do(replace(expose, subject=inner, by_repr=is_listed))
        for value in values:
            held = value.held if type(value) is v.Unknown else value
            if type(held) is v.Unordered:
                if not _allows(held, exposure):
                    sink = order_sink(held, self._inference.program)
                    outcome.add(replace(sink, is_provisional=exposure is Exposure.PRIVATE))
            elif type(held) is v.Pending and exposure is not Exposure.TEXT:
                is_guess = is_text and held is not value  # what only may be a record shows no fields
                outcome.do(
                    replace(
                        expose, subject=v.only(held), exposure=Exposure.SEQUENCE if is_guess else exposure
                    )
                )
            elif (is_text or exposure is Exposure.SEQUENCE) and self._inference.sets.is_set(value):
                outcome.add(replace(order_sink(value, self._inference.program), detail=expose.field))
            elif type(value) is v.Instance and is_text and self._is_dumped(value, encoder):
                for field, written in self._serializing.written(value, outcome):
                    outcome.do(replace(expose, subject=written, field=self._name_of(field)))
            elif is_text and type(value) is v.Instance:
                self._formats(value, expose, outcome)
            elif is_text and type(value) is v.Class:  # its metaclass may say how
                outcome.do(Operate(v.only(value), _FORMATTING))
            elif exposure is Exposure.TEXT and value in (v.BARE_OBJECT, v.ITERATOR):
                outcome.add(Sink("order", "builtins.object.__repr__", Way.DEFAULT_REPR, detail="an object"))
            elif is_text and type(value) is v.Object and self._inference.outside.is_ambient(value):
                outcome.runs(self._inference.outside.member(value.type_name, "__str__"), When.BOTH)

    def _name_of(self, field: DeclaredField) -> str:
        return f"{self._inference.program.class_name(field.owner)}.{field.field.name}"

    def _is_dumped(self, instance: v.Instance, encoder: Encoder | None) -> bool:
        return bool(encoder and encoder.dumps_models and self._classes.fields(instance.id))

    def _encoded(self, values: Values, encoder: Encoder, outcome: Outcome) -> Values:
        """Runs the encoder's hooks on the sets, and returns the values whose order may still show.

        Those are all but the mappings that the encoder sorts, and the sets that it leaves to its hooks.
        """
        is_set, inner = self._inference.sets.is_set, {v.innermost(each) for each in values}
        sets = frozenset(each for each in inner if encoder.hooks and type(each) is v.Object and is_set(each))
        if sets:
            given = (v.Argument(sets),)
            outcome.do(Invoke(encoder.hooks, given))
            results = self._inference.calls.again(encoder.hooks, given)
            outcome.do(Expose(results, Exposure.MESSAGE, Encoder(encoder.sorts_keys)))
        done = sets.union(filter(is_mapping_order, inner if encoder.sorts_keys else ()))
        return frozenset(each for each in values if v.innermost(each) not in done)

    def _formats(self, instance: v.Instance, expose: Expose, outcome: Outcome) -> None:
        classes, subject, exposure = self._classes, v.only(instance), expose.exposure
        methods = ("__repr__",) if expose.by_repr else _FORMATTING
        if any(classes.lookup(instance.id, name).definitions for name in methods):
            outcome.do(Operate(subject, methods))
        elif classes.is_record(instance.id):  # its generated `repr` shows its fields
            for each in (each for each in classes.fields(instance.id) if each.field.is_shown):
                shown = self._inference.steps.take(subject, v.AttributeStep(each.field.name))
                outcome.do(Expose(shown, exposure, field=self._name_of(each), by_repr=True))
        elif (
            exposure is Exposure.TEXT and instance.origin is v.Origin.MADE and self._has_no_repr(instance.id)
        ):
            name = self._inference.program.class_name(instance.id)
            outcome.add(Sink("order", "builtins.object.__repr__", Way.DEFAULT_REPR, detail=name))

    def _has_no_repr(self, made: v.ClassId) -> bool:
        lineage, traits = self._classes.lineage(made), self._inference.outside.behaviour.traits
        is_open = (
            lineage.uncertain
            or self._classes.may_be_record(made)
            or self._classes.metaclasses(made) - _PLAIN_METACLASSES
        )
        return not is_open and all(Trait.BARE in traits(each) for each in lineage.outside)


def _is_container_alone(values: Values) -> bool:
    """Whether its items are sure to be shown inside it. Those of a tuple may be the arguments of `%`."""
    return (v.LIST in values or v.DICT in values) and v.Instance not in map(type, values)


def _holds_for_sure(value: Value) -> bool:
    """Tells whether the value is a container that really holds its innermost value.

    `vars(account)` does not: it holds what is computed from the account.
    """
    if type(value) is not v.Holds:
        return False
    content = value.content
    return not (
        type(content) is v.Unknown
        and content.reason is v.Reason.COMPUTED
        and type(content.held) is v.Instance
    )


def _allows(order: v.Unordered, exposure: Exposure) -> bool:
    if exposure is Exposure.FIRST:
        return order.mapping or order.heap
    return order.mapping and exposure is Exposure.POSITION


_PLAIN_METACLASSES = v.only(v.Outside("abc.ABCMeta"))
