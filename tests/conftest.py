import os

# Many tests start a process. With no bytecode kept, each would spend most of its time compiling the project.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
