from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from agents.engine.signaling import Sent, Signal, send_signal, send_signal_by_key
from agents.news import News
from casework.api import shapes
from casework.api.base import Endpoint, reply
from casework.api.declaring import operation
from casework.api.paging import NumberPage, paged_by_place
from queues.models import Case, Queue
from queues.new_cases import Key
from workspaces.roles import Permission


class KeyedSignal(Signal):
    key: Key


def _reply(sent: Sent) -> HttpResponse:
    return reply(sent, 201 if sent.case else 202)


class CaseSignalsEndpoint(Endpoint):
    @operation("list_signals", query=NumberPage, reply=shapes.Listed[shapes.ReceivedSignal])
    def get(self, request: Request, id: UUID) -> HttpResponse:
        """List the signals that a case has received. Oldest first."""
        signals = News([self.actor.find(Case, id=id).id]).signals[id]
        return paged_by_place(self, self.query(NumberPage), signals)

    @operation(
        "signal_case",
        body=Signal,
        example={"name": "paid", "data": {"amount": 120}},
        reply=shapes.SentSignal,
        status=201,
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Send a case a signal."""
        case = self.actor.find(Case, Permission.SIGNAL, id=id)
        return _reply(send_signal(actor=self.actor, case=case, signal=self.body(Signal)))


class QueueSignalsEndpoint(Endpoint):
    @operation(
        "signal_by_key",
        body=KeyedSignal,
        example={"key": "1042", "name": "paid"},
        reply=shapes.SentSignal,
        status=(201, 202),
    )
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Send a signal to the case with a key.

        If there is none yet, the signal is kept for it and the status is 202.
        """
        queue, signal = self.actor.find(Queue, Permission.SIGNAL, slug=slug), self.body(KeyedSignal)
        return _reply(send_signal_by_key(actor=self.actor, queue=queue, key=signal.key, signal=signal))
