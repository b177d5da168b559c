from tests.guards.surface.conftest import cli

__all__ = ["cli"]
