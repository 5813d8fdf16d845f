from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from agents.engine.signaling import Sent, Signal, send_signal, send_signal_by_key
from agents.news import News
from casework.api.base import Endpoint, reply
from queues.models import Case, Queue
from queues.new_cases import Key
from workspaces.roles import Permission


class KeyedSignal(Signal):
    key: Key


def _reply(sent: Sent) -> HttpResponse:
    return reply(sent, 201 if sent.case else 202)


class CaseSignalsEndpoint(Endpoint):
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return reply({"results": News([self.actor.find(Case, id=id).id]).signals[id], "next": None})

    def post(self, request: Request, id: UUID) -> HttpResponse:
        case = self.actor.find(Case, Permission.SIGNAL, id=id)
        return _reply(send_signal(actor=self.actor, case=case, signal=self.body(Signal)))


class QueueSignalsEndpoint(Endpoint):
    def post(self, request: Request, slug: str) -> HttpResponse:
        queue, signal = self.actor.find(Queue, Permission.SIGNAL, slug=slug), self.body(KeyedSignal)
        return _reply(send_signal_by_key(actor=self.actor, queue=queue, key=signal.key, signal=signal))
