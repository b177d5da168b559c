import gc
import os

# Many tests start a process. With no bytecode kept, each would spend most of its time compiling the project.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    """The guard collects garbage at times, and would go through thousands of test items each time."""
    gc.freeze()
