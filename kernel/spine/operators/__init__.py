"""The candidate operators. Each turns one residual and one typed cue into at most one candidate.

A candidate is a proposal and nothing more: it has yet to be bound, replayed and sealed.
"""
