"""A small deterministic kernel: candidate operators on a sealed spine, and exact graph operators.

Importing any part of the kernel runs this file, so it loads nothing that reads prose or solves problems.
Those come from `kernel.spine.practice` and `kernel.problems`.
"""

from kernel.graph.operators import GraphRefusal, path_recall, transitive_walk
from kernel.graph.propositions import Node, Proposition, PropositionGraph
from kernel.graph.turns import Intent, IntentKind, TargetedIntent, Turn, run_turn, trace_hash
from kernel.graph.vault import Vault, VaultEntry
from kernel.spine.binding import CandidateAttemptRunBinding
from kernel.spine.budget import BudgetCharge, ComputeBudgetDecision
from kernel.spine.contracts import ContractAssessment
from kernel.spine.cues import GroundedQuantityEntityCue, GroundedUnaryDeltaCue
from kernel.spine.frame import ProblemFrame, SourceSpan
from kernel.spine.gate import SearchGateDecision
from kernel.spine.operators.builders import (
    build_missing_role_candidate,
    build_quantity_entity_binding_candidate,
)
from kernel.spine.operators.records import (
    CandidateAttempt,
    CandidateOperatorInput,
    CandidateOperatorOutcome,
    CandidateOperatorPolicy,
    CandidateOperatorRefusal,
    CandidateOperatorResult,
    CandidateReconstruction,
)
from kernel.spine.operators.table import (
    CANDIDATE_OPERATOR_POLICY_VERSION,
    CANDIDATE_OPERATOR_SET_VERSION,
    QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_NAME,
    QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_VERSION,
    QUANTITY_ENTITY_BINDING_CANDIDATE_ORGAN,
    QUANTITY_ENTITY_BINDING_OPERATOR_POLICY,
    QUANTITY_ENTITY_BINDING_RESIDUAL_CODE,
    QUANTITY_ENTITY_BINDING_RESIDUAL_KIND,
    candidate_operator_set_id,
)
from kernel.spine.replay import ReplayAdapterInput, ReplayAdapterRefusal, ReplayAdapterResult
from kernel.spine.residuals import ContractResidual, ResidualKind
from kernel.spine.run import GeometricSearchRun
from kernel.spine.seal import SealedPracticeTrace

__all__ = [
    "CANDIDATE_OPERATOR_POLICY_VERSION",
    "CANDIDATE_OPERATOR_SET_VERSION",
    "QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_NAME",
    "QUANTITY_ENTITY_BINDING_CANDIDATE_OPERATOR_VERSION",
    "QUANTITY_ENTITY_BINDING_CANDIDATE_ORGAN",
    "QUANTITY_ENTITY_BINDING_OPERATOR_POLICY",
    "QUANTITY_ENTITY_BINDING_RESIDUAL_CODE",
    "QUANTITY_ENTITY_BINDING_RESIDUAL_KIND",
    "BudgetCharge",
    "CandidateAttempt",
    "CandidateAttemptRunBinding",
    "CandidateOperatorInput",
    "CandidateOperatorOutcome",
    "CandidateOperatorPolicy",
    "CandidateOperatorRefusal",
    "CandidateOperatorResult",
    "CandidateReconstruction",
    "ComputeBudgetDecision",
    "ContractAssessment",
    "ContractResidual",
    "GeometricSearchRun",
    "GraphRefusal",
    "GroundedQuantityEntityCue",
    "GroundedUnaryDeltaCue",
    "Intent",
    "IntentKind",
    "Node",
    "ProblemFrame",
    "Proposition",
    "PropositionGraph",
    "ReplayAdapterInput",
    "ReplayAdapterRefusal",
    "ReplayAdapterResult",
    "ResidualKind",
    "SealedPracticeTrace",
    "SearchGateDecision",
    "SourceSpan",
    "TargetedIntent",
    "Turn",
    "Vault",
    "VaultEntry",
    "build_missing_role_candidate",
    "build_quantity_entity_binding_candidate",
    "candidate_operator_set_id",
    "path_recall",
    "run_turn",
    "trace_hash",
    "transitive_walk",
]
