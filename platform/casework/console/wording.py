"""Stored words, as pages say them."""

from queues.vocabulary import Cause

# The statuses of runs and imports borrow the look of a case's.
LOOKS = {"running": "in_progress", "done": "completed", "lost": "failed", "released": "canceled"}
# So do those of requests and calls.
LOOKS |= {
    "open": "needs_input",
    "approved": "completed",
    "answered": "completed",
    "withdrawn": "canceled",
    "succeeded": "completed",
    "rejected": "failed",
    "refused": "failed",
    "unknown": "warning",
    "started": "in_progress",
}
LOOKS |= {"waiting": "needs_input", "ready": "pending"}

CAUSES: dict[str, str] = {
    Cause.NO_ENDING: "The run gave no ending",
    Cause.STEP_LIMIT: "The run reached its step limit",
    Cause.WORKER_LOST: "The run was lost",
    Cause.RULE_ERROR: "A rule could not be evaluated",
    Cause.POSTPONE_LIMIT: "Postponed too often",
    Cause.HANDOVER_LIMIT: "Handed over too often",
    Cause.CREDENTIAL: "A credential was rejected",
    Cause.CONNECTION: "A connection failed",
    Cause.MODEL_ERROR: "The model's service refused",
    Cause.BACKLOG_FULL: "A backlog was full",
    Cause.HANDLER_ERROR: "Error in the worker",
    Cause.MANUAL_REVIEW: "Flagged for manual review",
    Cause.INTERNAL_ERROR: "An error in Casework",
}


def in_words(word: str) -> str:
    return word.replace("_", " ").replace(".", " ").capitalize()
