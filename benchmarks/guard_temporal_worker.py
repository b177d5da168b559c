"""Records or replays the workflows in the working directory, for guard_temporal.py.

A replay compares only the kinds of the commands. So this also notes their arguments, and the result.
"""

import asyncio
import importlib
import json
import sys
import warnings
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import time_machine
from temporalio import activity, worker
from temporalio.client import Client, WorkflowFailureError, WorkflowHistory

ITEMS = list("abcdef")
NOTED: list[object] = []


class Outbound(worker.WorkflowOutboundInterceptor):
    def start_activity(self, input: worker.StartActivityInput) -> Any:
        NOTED.append([input.activity, *input.args])
        return super().start_activity(input)


class Inbound(worker.WorkflowInboundInterceptor):
    def init(self, outbound: worker.WorkflowOutboundInterceptor) -> None:
        super().init(Outbound(outbound))

    async def execute_workflow(self, input: worker.ExecuteWorkflowInput) -> Any:
        result = await super().execute_workflow(input)
        NOTED.append(result)
        return result


class Noting(worker.Interceptor):
    def workflow_interceptor_class(self, input: worker.WorkflowInterceptorClassInput) -> type[Inbound]:
        return Inbound


def echo(name: str) -> Callable[[str], Any]:
    @activity.defn(name=name)
    async def run(argument: str) -> str:
        return f"{name} {argument}"

    return run


async def connect(address: str) -> Client:
    for _ in range(120):
        try:
            return await Client.connect(address)
        except RuntimeError:
            await asyncio.sleep(0.5)
    raise SystemExit(f"no server at {address}")


async def execute(client: Client, package: str, queue: str, **options: Any) -> WorkflowHistory:
    flow = importlib.import_module(f"{package}.flow")
    own = [getattr(flow, name) for name in ("find", "stamp") if hasattr(flow, name)]
    async with worker.Worker(
        client,
        task_queue=queue,
        workflows=[flow.Flow],
        activities=[*map(echo, flow.NAMES), *own],
        workflow_failure_exception_types=[Exception],
        **options,
    ):
        handle = await client.start_workflow(
            package, ITEMS, id=queue, task_queue=queue, execution_timeout=timedelta(minutes=2)
        )
        await handle.result()
        return await handle.fetch_history()


async def record(client: Client, package: str) -> str:
    """Returns the sandbox's verdict."""
    NOTED.clear()
    history = await execute(
        client, package, package, workflow_runner=worker.UnsandboxedWorkflowRunner(), interceptors=[Noting()]
    )
    Path(package, "recorded.json").write_text(json.dumps([history.to_json(), repr(NOTED)]), encoding="utf-8")
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            await execute(client, package, f"{package}-sandboxed")
        except WorkflowFailureError as error:
            if "RestrictedWorkflowAccessError" not in str(error.cause):
                raise
            return "blocks"
    return "warns" if any("determinis" in str(each.message).lower() for each in caught) else "allows"


async def replay(package: str) -> str:
    history, noted = json.loads(Path(package, "recorded.json").read_text(encoding="utf-8"))
    NOTED.clear()
    replayer = worker.Replayer(
        workflows=[importlib.import_module(f"{package}.flow").Flow],
        workflow_runner=worker.UnsandboxedWorkflowRunner(),
        interceptors=[Noting()],
    )
    with time_machine.travel(datetime.now(UTC) + timedelta(days=1)):
        result = await replayer.replay_workflow(
            WorkflowHistory.from_json(package, history), raise_on_replay_failure=False
        )
    return "fails" if result.replay_failure else "passes" if repr(NOTED) == noted else "differs"


async def main(mode: str, address: str = "") -> None:
    packages = sorted(each.parent.name for each in Path().glob("*/flow.py"))
    client = await connect(address) if mode == "record" else None
    print(json.dumps({each: await (record(client, each) if client else replay(each)) for each in packages}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
