"""Shows that named code cannot reach ambient authority."""

# Nothing is imported here until it is asked for. `python -m guards` runs this file while the checked
# project is still first on `sys.path`, where its own `random.py` or `typing.py` would be found.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.api import Checked, Error, Finding, PolicyError, Report, Step, assert_clean, check
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from guards import api

        return getattr(api, name)

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = ["Checked", "Error", "Finding", "PolicyError", "Report", "Step", "assert_clean", "check"]
