from datetime import timedelta

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from orders.activities import charge
    from orders.receipts import receipt_number


@workflow.defn
class PlaceOrder:
    @workflow.run
    async def run(self, order: str) -> str:
        await workflow.execute_activity(charge, order, start_to_close_timeout=timedelta(seconds=30))
        return receipt_number(order, workflow.now())
