"""The words for a case's state. They are stored and public, so they never change."""

from enum import IntEnum, StrEnum


class Status(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    NEEDS_INPUT = "needs_input"
    POSTPONED = "postponed"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELED = "canceled"


HELD = (Status.IN_PROGRESS, Status.NEEDS_INPUT)
CLOSED = (Status.COMPLETED, Status.FAILED, Status.CANCELED)


class Blocked(StrEnum):
    """What keeps a pending case out of its lane."""

    # Another case with the same value has the turn.
    TURN = "turn"
    # The run that added it has yet to end within its threshold, or to be approved.
    RELEASE = "release"


class WokenBy(StrEnum):
    TIME = "time"
    SIGNAL = "signal"
    CHILDREN = "children"
    PERSON = "person"


class Priority(IntEnum):
    """Numbered in the order that cases are claimed."""

    HIGH = 0
    NORMAL = 1
    LOW = 2


class Cause(StrEnum):
    """Why the platform failed a case. A case that its agent chose to fail has a reason and no cause."""

    NO_ENDING = "no_ending"
    STEP_LIMIT = "step_limit"
    WORKER_LOST = "worker_lost"
    HANDLER_ERROR = "handler_error"
    RULE_ERROR = "rule_error"
    POSTPONE_LIMIT = "postpone_limit"
    HANDOVER_LIMIT = "handover_limit"
    CREDENTIAL = "credential"
    CONNECTION = "connection"
    TIME_LIMIT = "time_limit"
    BUDGET = "budget"
    TOOL_ERROR = "tool_error"
    REJECTED = "rejected"
    STOPPED = "stopped"
    MODEL_ERROR = "model_error"
    INTERNAL_ERROR = "internal_error"
    BACKLOG_FULL = "backlog_full"
    MANUAL_REVIEW = "manual_review"
    # On a canceled case: the run that added it was rejected, or did not finish.
    NOT_RELEASED = "not_released"


class EventType(StrEnum):
    CREATED = "case.created"
    CARRIED_OVER = "case.carried_over"
    DUPLICATED = "case.duplicated"
    UPDATED = "case.updated"
    COMPLETED = "case.completed"
    FAILED = "case.failed"
    POSTPONED = "case.postponed"
    HANDED_OVER = "case.handed_over"
    ATTACHED = "case.attached"
    DETACHED = "case.detached"
    COMMENTED = "case.commented"
    SENT = "case.sent"
    WOKEN = "case.woken"
    CANCELED = "case.canceled"
    RETRIED = "case.retried"
    SIGNALED = "case.signaled"
    RELEASED = "case.released"
    INPUT_RECEIVED = "input.received"
    INPUT_COMPLETED = "input.completed"
    INPUT_FAILED = "input.failed"
    INPUT_CANCELED = "input.canceled"
    RUN_STARTED = "run.started"
    RUN_ADDED_CASES = "run.added_cases"
    RUN_LEFT_OVER = "run.left_over"
    RUN_LOST = "run.lost"
    RUN_RELEASED = "run.released"
    RUN_INTERRUPTED = "run.interrupted"
    RUN_RESUMED = "run.resumed"
    CALL_FINISHED = "call.finished"
    REQUEST_OPENED = "request.opened"
    # One say on an approval that needs another.
    REQUEST_DECIDED = "request.decided"
    REQUEST_CLOSED = "request.closed"
    REQUEST_REMINDED = "request.reminded"
    REQUEST_ESCALATED = "request.escalated"
    AGENT_PAUSED = "agent.paused"


# A producer's input is no case in public, so whoever follows cases from start to end does not hear of it.
AS_INPUT = {
    EventType.CREATED: EventType.INPUT_RECEIVED,
    EventType.COMPLETED: EventType.INPUT_COMPLETED,
    EventType.FAILED: EventType.INPUT_FAILED,
    EventType.CANCELED: EventType.INPUT_CANCELED,
}
