"""Length-prefixed messages between the guard and its parser processes."""

from typing import IO


def send(stream: IO[bytes], payload: bytes) -> None:
    stream.write(len(payload).to_bytes(4, "big") + payload)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """None if the other side has gone."""
    header = stream.read(4)
    size = int.from_bytes(header, "big")
    payload = stream.read(size)
    return payload if len(header) == 4 and len(payload) == size else None
