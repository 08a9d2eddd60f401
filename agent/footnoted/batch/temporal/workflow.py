"""The workflow of one topic. Its history is also the only storage that the machines share."""

from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

WORKFLOW, ACTIVITY, PIECE = "ResearchTopic", "research", "piece"
HANDED_OVER, FAILED_RUN = "HandedOver", "FailedRun"
SILENCE = timedelta(seconds=10)
"""A worker that is silent for this long has lost its topics."""
ATTEMPTS = 5
"""So that a topic which kills its workers does not do so for ever."""
_RETRIES = RetryPolicy(backoff_coefficient=1, maximum_attempts=ATTEMPTS)


@workflow.defn(name=WORKFLOW)
class ResearchTopic:
    @workflow.run
    async def run(self, order: dict[str, Any], seconds: float) -> str:
        """Returns the id of the parcel with the result. Temporal takes it from the current attempt only."""
        while True:
            try:
                parcel: str = await workflow.execute_activity(
                    ACTIVITY,
                    order,
                    result_type=str,
                    start_to_close_timeout=timedelta(seconds=seconds),
                    heartbeat_timeout=SILENCE,
                    retry_policy=_RETRIES,
                )
                return parcel
            except ActivityError as error:
                # A worker that was stopped in good order does not count against the topic.
                if not (isinstance(error.cause, ApplicationError) and error.cause.type == HANDED_OVER):
                    raise

    @workflow.signal(name=PIECE)
    def piece(self, piece: bytes) -> None:
        """It is sent only to be in the history, which can be read with no worker running."""
