"""All that `reach` may ask of inference. Each answer is kept with what it was derived from."""

import gc
from collections.abc import Iterator
from typing import TypeAlias

from msgspec.structs import replace

from guards.catalogue import standard_catalogue
from guards.infer import values as v
from guards.infer.caps import Caps
from guards.infer.effects import Edge, Effect, Expects, Placed, Shape, Sink, Stores, When
from guards.infer.frames import Frame
from guards.infer.inference import Inference
from guards.infer.operations import Branch, Invoke, Operation
from guards.infer.outside import Outside
from guards.infer.perform.performer import Performer
from guards.infer.perform.reading import Reading
from guards.infer.perform.suspecting import Suspecting
from guards.infer.points import Factory, Implicit, Mode, Preset, Specialisation, Statement, Suspected
from guards.infer.program import Program
from guards.infer.resolver import Kind
from guards.infer.results.parts import FACTORY
from guards.infer.snapshot import Answer, Held, Question, Snapshot
from guards.infer.steps import Derivation
from guards.infer.values import ClassId, Step, Values
from guards.ir import nodes as n
from guards.ir import uses as u
from guards.ir.dataflow import evaluated_by
from guards.ir.facts import Input
from guards.policy.model import PLAIN_VIEW, Policy, View
from guards.project.modules import Modules

Code: TypeAlias = Specialisation | Statement | Implicit | Suspected | Factory | Preset

_MOST_SYMBOLS = 45_000  # about 350,000 lines


class Answers:
    def __init__(
        self, modules: Modules, policy: Policy, caps: Caps, view: View = PLAIN_VIEW, shelf: str = ""
    ) -> None:
        """Answers with another `shelf` are stored apart, so that two processes can each add to their own."""
        self.modules = modules
        self.caps = caps
        self.outside = Outside(standard_catalogue(), policy, view)
        self.program = Program(modules)
        self._begin()
        self._declare_definitions()
        self.snapshot = Snapshot(self.program, self.outside, caps, shelf)
        self._begin()  # what was derived so far has bases that the snapshot has given to others
        self.asked: dict[int, None] = {}
        """The numbers of the answers that were given, in order."""

    def _begin(self) -> None:
        self.inference = Inference(self.program, self.outside, self.caps)
        self._performer = Performer(self.inference)

    def _declare_definitions(self) -> None:
        """What the policy says of a re-export holds for the definition behind it, by whatever name."""
        outside = self.outside
        for name, verdict in list(outside.declared.items()):
            for each in self._definitions(name):
                outside.declared.setdefault(each, verdict)
        for name, duty in list(outside.duties.items()):
            outside.duties |= dict.fromkeys((*self._definitions(name), outside.entry(name).name), duty)
        outside.handles.update([each for name in outside.handles for each in self._definitions(name)])

    def _definitions(self, name: str) -> Iterator[str]:
        home = self.modules.sources.home(name)
        if home and home != name:
            first, dot, rest = name[len(home) + 1 :].partition(".")
            for target in self.inference.resolver.attribute(home, first):
                if target.kind is Kind.DEFINITION:
                    yield f"{target.through[-1]}{dot}{rest}"

    def _make_room(self) -> None:
        """If very many symbols are open, drops all that can be derived again."""
        if self.program.size() > _MOST_SYMBOLS:
            self.program.forget()
            self._begin()
            gc.collect()

    def effects(self, point: Code | Operation) -> tuple[Placed, ...]:
        return self.answer(point).effects

    def after(self, values: Values, step: Step) -> Values:
        """What a step gives from these values."""
        return self.answer(Derivation(values, step)).values

    def pending_result(self, slot: v.ResultSlot) -> Values:
        return self.answer(slot).values

    def shape(self, made: ClassId) -> Shape:
        shape = self.answer(v.Class(made)).shape
        assert shape is not None
        return shape

    def answer(self, question: Question) -> Answer:
        known = self.snapshot.answers.get(question) or self._find(question)
        self.asked[known.number] = None
        return known

    def _find(self, question: Question) -> Answer:
        snapshot, program = self.snapshot, self.program
        if type(question) is Held and (known := snapshot.indexed(question)):
            return known
        if snapshot.is_wanted and type(question) is not Held:  # not before, so that the parsers are at work
            snapshot.restore()
            if known := snapshot.answers.get(question):
                return known
        self._make_room()
        outer, program.consulted, number = program.consulted, set(), snapshot.next_number()
        if type(question) is Derivation:
            found = Answer(number, question, values=self.inference.steps.take(question.values, question.step))
        elif type(question) is v.ResultSlot:
            found = Answer(number, question, values=self.inference.calls.pending_part(question))
        elif type(question) is Held:
            found = Answer(number, question, values=self._held(question))
        elif type(question) is v.Class:
            found = Answer(number, question, shape=self._shape(question.id))
        else:
            assert not isinstance(question, Derivation | v.ResultSlot | v.Class | Held)
            found = Answer(number, question, tuple(self._derive(question)))
        snapshot.add(found, program.provenance.join(program.consulted))
        program.consulted = outer
        return found

    def _held(self, question: Held) -> Values:
        evaluator, call = self.inference.evaluator, question.call
        returned = evaluator.in_call(call, self.program.function(call.function).result) if call else ()
        return evaluator.at_import(question.symbol, question.node).union(returned)

    def _shape(self, made: ClassId) -> Shape:
        members = self.program.members(made).items()
        names = frozenset(name for name, each in members if each.definitions)
        stored = frozenset(name for name, each in members if each.stored)
        lineage = self.inference.classes.lineage(made)
        return Shape(lineage.classes, names, stored, tuple(lineage.outside))

    def _derive(self, point: Code | Operation) -> set[Placed]:
        match point:
            case Specialisation():
                return self._function(point)
            case Branch():
                return self._branch(point)
            case Statement():
                return self._statement(point)
            case Implicit(code):
                return self._implicit(code)
            case Suspected(code):
                frame = Frame.of(code, self.program)
                return set(Suspecting(self.inference, self._performer, frame).effects(frame.uses))
            case Preset():
                return self._preset(point)
            case Factory(symbol, node):
                held = (
                    each for each in self.inference.evaluator.at_import(symbol, node) if type(each) is v.Holds
                )
                factories = frozenset(each.content for each in held if each.part == FACTORY)
                return {Placed(0, _when_run(each)) for each in self._performer.effects(Invoke(factories))}
        return {Placed(0, each) for each in self._performer.effects(point)}

    def _function(self, call: Specialisation) -> set[Placed]:
        function, frame = (
            self.program.function(call.function),
            Frame.of(call, self.program),
        )
        extra = [each.node for each in function.inputs if function.shares_inputs]
        extra += [each.node for each in function.uses if call.mode is Mode.ROOT and type(each) is u.Keeps]
        order = sorted({*function.needed, *n.needed_for(extra, frame.nodes)}) if extra else function.needed
        self.inference.evaluator.fill(frame, order)
        reading = Reading(self.inference, self._performer, frame, call)
        reading.read(function.uses, defers=True)
        if self.outside.view.follow_types:  # no code need have made the instances, and so reached these
            reading.read_implicit(function.uses)
            declared = (
                node.declared
                for each in function.inputs
                if type(node := frame.nodes[each.node]) is n.Parameter
            )
            for value in map(v.innermost, v.NO_VALUE.union(*map(frame.values.__getitem__, declared))):
                if type(value) is v.Instance and value.origin is v.Origin.ANY:
                    reading.placed.add(Placed(0, Expects(value.id)))
        for each in function.inputs:
            given = frame.bound.get(each.node)
            if each.default_uses and (v.OMITTED in given if given else call.mode is not Mode.CALLED):
                reading.read_aside(each.default_uses, mentioning=not self._only_names(frame, each))
            if function.shares_inputs and frame.values[each.node]:
                slot = v.ParameterSlot(frame.code.id, each.node)
                reading.placed.add(Placed(0, Stores(slot, frame.values[each.node])))
        return reading.placed

    def _only_names(self, frame: Frame, parameter: Input) -> bool:
        """Whether its default is such as `sys.stdout`. To define the function makes no use of that."""
        if len(parameter.default_uses) != 1 or type(parameter.default_uses[0]) is not u.Names:
            return False
        node = frame.nodes[parameter.default]
        holders = (
            self.inference.evaluator.at_import(frame.code.id, node.base) if type(node) is n.Attribute else ()
        )
        values = self.inference.evaluator.at_import(frame.code.id, parameter.default)
        return {*map(type, values), *map(type, holders)} == {v.Outside}

    def _branch(self, branch: Branch) -> set[Placed]:
        call = branch.code
        use = self.program.function(call.function).uses[branch.index]
        if not self.inference.branches.may_fail(branch.subject, use.guards[-1].test):
            return set()
        frame = Frame.of(call, self.program)
        self.inference.evaluator.fill(frame, n.needed_for(evaluated_by([use], frame.nodes), frame.nodes))
        reading = Reading(self.inference, self._performer, frame, call)
        reading.read([use])
        return {Placed(0, each.effect) for each in reading.placed}

    def _preset(self, preset: Preset) -> set[Placed]:
        function = self.program.function(v.FunctionId(preset.symbol, 0))
        receiver = v.Binding(function.inputs[0].node, v.Instance(preset.owner, v.Origin.ANY))
        call = Specialisation(v.FunctionId(preset.symbol, 0), frozenset({receiver}), Mode.OPEN)
        frame = Frame.of(call, self.program)
        self.inference.evaluator.fill(frame, function.needed)
        wanted = set(n.needed_for([preset.node], frame.nodes))
        reading = Reading(self.inference, self._performer, frame, call)
        uses = (each for each in function.uses if isinstance(each, u.Names | u.Calls) and each.node in wanted)
        reading.read([each for each in uses if not self._has_presets(frame.values[each.node])])
        return reading.placed

    def _has_presets(self, values: Values) -> bool:
        """Whether it is an object whose attributes count in their turn, each where it is read."""
        is_made_beforehand = self.inference.duties.is_made_beforehand
        return any(type(each) is v.Instance and is_made_beforehand(each.id) for each in values)

    def _statement(self, statement: Statement) -> set[Placed]:
        frame = Frame.of(statement, self.program)
        body = frame.code.body
        wanted = [
            *evaluated_by(body.uses, body.nodes),
            *(each.node for each in body.uses if type(each) is u.Keeps),
        ]
        self.inference.evaluator.fill(frame, n.needed_for(wanted, body.nodes))
        reading = Reading(self.inference, self._performer, frame, statement)
        reading.read(body.uses)
        conditions = (Statement(v.SymbolId(statement.symbol.module, each)) for each in body.conditions)
        return reading.placed | {Placed(0, Edge(each, calls=False)) for each in conditions}

    def _implicit(self, code: Specialisation | Statement) -> set[Placed]:
        """For a statement, this also has the defaults of the functions that it defines."""
        frame = Frame.of(code, self.program)
        body = frame.code.body
        defaults = [
            use
            for each in (() if frame.call else body.functions)
            for one in each.inputs
            if not self._only_names(frame, one)
            for use in one.default_uses
        ]
        implicit = [
            each for each in (*frame.uses, *defaults) if type(each) is u.Operates or type(each) is u.Iterates
        ]
        self.inference.evaluator.fill(
            frame, n.needed_for(evaluated_by([*implicit, *defaults], body.nodes), body.nodes)
        )
        reading = Reading(self.inference, self._performer, frame, code)
        reading.read_aside(defaults, mentioning=False)
        reading.read_implicit(implicit)
        return reading.placed


def _when_run(effect: Effect) -> Effect:
    """Guarded code is charged for a factory where the field names it."""
    return replace(effect, when=When.RUN) if type(effect) is Sink else effect
