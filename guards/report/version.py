"""The installed version."""


def version() -> str:
    from importlib import metadata

    try:
        return metadata.version("authority-guard")
    except metadata.PackageNotFoundError:
        return "unknown"
