"""The parts of inference that compute values, wired together. They call each other through this."""

from guards.infer.arguments import Matching
from guards.infer.attributes import Attributes
from guards.infer.branches import Branches
from guards.infer.calls import Calls
from guards.infer.caps import Caps
from guards.infer.cases import Cases
from guards.infer.classes import Classes
from guards.infer.deferring import Deferring
from guards.infer.duties import Duties
from guards.infer.evaluator import Evaluator
from guards.infer.fills import Fills
from guards.infer.grants import Grants
from guards.infer.hints import Hints
from guards.infer.hooks import Hooks
from guards.infer.items import Items
from guards.infer.members import Members
from guards.infer.methods import Methods
from guards.infer.narrowing import Narrowing
from guards.infer.opacity import Opacity
from guards.infer.operators import Operators
from guards.infer.outside import Outside
from guards.infer.partials import Partials
from guards.infer.program import Program
from guards.infer.resolver import Resolver
from guards.infer.sets import Sets
from guards.infer.shared_parts import SharedParts
from guards.infer.sharing import Sharing
from guards.infer.solver import Solver
from guards.infer.steps import Steps
from guards.infer.thinning import Thinning
from guards.infer.transfer import Transfer
from guards.infer.type_tests import TypeTests
from guards.infer.widening import Widening


class Inference:
    def __init__(self, program: Program, outside: Outside, caps: Caps) -> None:
        self.program = program
        self.outside = outside
        self.solver = Solver(program, caps.rough_calls)
        self.resolver = Resolver(program, outside)
        self.widening = Widening(outside, caps)
        self.thinning = Thinning(self.widening, caps)
        self.strict_thinning = Thinning(self.widening, caps.strict())
        self.deferring = Deferring(self)
        self.classes = Classes(self)
        self.evaluator = Evaluator(self)
        self.steps = Steps(self)
        self.attributes = Attributes(self)
        self.hooks = Hooks(self)
        self.members = Members(self)
        self.hints = Hints(self)
        self.fills = Fills(self)
        self.items = Items(self)
        self.operators = Operators(self)
        self.matching = Matching(self)
        self.calls = Calls(self)
        self.methods = Methods(self)
        self.cases = Cases(self)
        self.partials = Partials(self)
        self.transfer = Transfer(self)
        self.narrowing = Narrowing(self)
        self.type_tests = TypeTests(self)
        self.branches = Branches(self)
        self.grants = Grants(self)
        self.sharing = Sharing(self)
        self.shared_parts = SharedParts(self)
        self.sets = Sets(self)
        self.duties = Duties(self)
        self.opacity = Opacity(self)
