import os

import httpx
from temporalio import activity


@activity.defn
async def charge(order: str) -> None:
    async with httpx.AsyncClient() as client:
        await client.post(os.environ["PAYMENTS_URL"], json={"order": order})
