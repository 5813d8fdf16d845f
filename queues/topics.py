"""Names under which changes are hinted to the web processes."""

from uuid import UUID


def case(case_id: UUID) -> str:
    return f"case.{case_id.hex}"


def queue(queue_id: UUID) -> str:
    return f"queue.{queue_id.hex}"


def workspace(workspace_id: UUID) -> str:
    return f"workspace.{workspace_id.hex}"


def requests(workspace_id: UUID) -> str:
    return f"requests.{workspace_id.hex}"


def lane(agent_or_queue_id: UUID) -> str:
    """A case or a slot may have become free to claim there."""
    return f"lane.{agent_or_queue_id.hex}"
