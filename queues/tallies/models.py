from django.db import models

from core.fields import JsonTextField


class Tally(models.Model):
    """How much of one measure a queue and agent had in one minute, hour or day."""

    pk = models.CompositePrimaryKey("queue_id", "span", "start", "by_id", "measure", "part")
    workspace_id = models.UUIDField()
    queue_id = models.UUIDField()
    span = models.TextField()
    start = models.DateTimeField()
    # The agent. As `agent_id`, restricting it would take its share out of its queue's figures.
    by_id = models.UUIDField()
    measure = models.TextField()
    part = models.TextField()
    amount = models.FloatField()

    class Meta:
        indexes = [models.Index(fields=["span", "start"], name="tally_age")]


class TallyChange(models.Model):
    """One transaction's additions, in one row, so that writers never wait for one another."""

    id = models.BigAutoField(primary_key=True)
    at = models.DateTimeField()
    # Lists of queue, agent, measure, part and amount.
    entries = JsonTextField()
