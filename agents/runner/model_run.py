"""One model agent's turn on one case: ask the model, carry out its calls, and go on until there is an ending."""

import asyncio
from collections.abc import Sequence
from functools import partial

from pydantic_ai import ModelMessage, ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart

from agents import budgets
from agents.connections import calling
from agents.engine.ledger import RunOver
from agents.engine.settling import Settlement
from agents.models import Request, Step
from agents.requests.asking import NewRequest, ask
from agents.runner import providers
from agents.runner.attachment_tools import READ_ATTACHMENT, Reader, listed, with_reading
from agents.runner.briefing import REMINDER, brief, ending_names
from agents.runner.case_tools import ASK_PERSON, AskPerson, Tool, case_tools
from agents.runner.contents_briefing import with_contents
from agents.runner.dialects import DIALECTS, ToolCalls, Wish
from agents.runner.granted_tools import granted_tools
from agents.runner.journal import Cut, Journal, Suspended, stored
from agents.runner.tool_calls import connection_of, ending_on_trouble, make_call, minding_health
from core import durations, jsontext
from core.errors import Invalid, Problem
from core.jsontext import JsonObject
from core.text import clip, storable, suggest
from core.validation import parse
from queues.vocabulary import Cause

REMINDERS = 2
CALLS_PER_REPLY = 50
CHARS_PER_TOKEN = 4
TOKENS_PER_IMAGE = 2_000
RESULT_CHARS = 100_000


async def work(journal: Journal) -> None:
    hold = journal.hold
    settings = (await connection_of(hold, hold.setup.spec.connection or "")).settings
    actions, recalled = settings.get("actions", "tool_calls"), journal.recall()
    step = recalled or await journal.write(Step.Kind.BRIEFING, lambda: with_contents(hold, brief(hold, actions)))
    briefing = step.content
    tools = case_tools(hold, briefing["message"]["case"]["queue"], briefing["targets"]) | await granted_tools(hold)
    # Someone may have attached a file while the run waited.
    if briefing["has_attachments"] or (recalled and await stored(listed, hold)):
        tools = with_reading(tools)
    dialect = DIALECTS[briefing["actions"]](tools)
    await _Conversation(journal, briefing, dialect, Reader(hold, settings["provider"])).run()


class _Conversation:
    def __init__(self, journal: Journal, briefing: JsonObject, dialect: ToolCalls, reader: Reader) -> None:
        self.journal, self.hold, self.dialect, self.reader = journal, journal.hold, dialect, reader
        self.reminder = REMINDER.format(endings=ending_names(briefing["targets"]))
        instructions = SystemPromptPart(dialect.instructions(briefing["instructions"]))
        self.messages: list[ModelMessage] = [
            ModelRequest([instructions, UserPromptPart(jsontext.dumps(briefing["message"]))])
        ]

    def _failure(self, cause: Cause, reason: str) -> Cut:
        return Cut(Settlement.failure(self.hold, cause, reason))

    async def run(self) -> None:
        most_steps, reminders = self.hold.setup.spec.max_steps or 0, 0
        for _ in range(most_steps):
            step = self.journal.recall() or await self._ask_model()
            self.messages.append(reply := providers.load_reply(step.memo))
            if wishes := self.dialect.wishes(reply):
                if await self._carry_out(wishes):
                    return
            elif reminders < REMINDERS:
                reminders += 1
                self.messages.append(ModelRequest.user_text_prompt(self.reminder))
                if not self.journal.recall():
                    await self.journal.write(Step.Kind.REMINDER, lambda: {"text": self.reminder})
            else:
                raise self._failure(
                    Cause.NO_ENDING,
                    "The model stopped without ending the case, though it was reminded. Check that every branch of the"
                    f" procedure names an ending, then retry. Its last words: “{clip(step.content['text'], 300)}”",
                )
        reason = (
            f"The model took its {most_steps} steps and did not end the case. Read the run's transcript, then retry."
        )
        raise self._failure(Cause.STEP_LIMIT, reason)

    async def _ask_model(self) -> Step:
        hold, most_time = self.hold, self.hold.setup.spec.max_time
        assert most_time is not None
        connection = await connection_of(hold, hold.setup.spec.connection or "")
        if (settlement := await stored(budgets.stop_if_spent, hold, connection)) is not None:
            raise Cut(settlement)
        try:
            async with asyncio.timeout(most_time.total_seconds() - self.journal.worked):
                with ending_on_trouble(hold, connection.slug):
                    await calling.wait_for_turn(connection)
                async with minding_health(connection):
                    reply = await providers.ask(hold, connection, self.messages, self.dialect.parameters())
        except TimeoutError:
            reason = (
                f"The run worked for its {durations.spell(most_time)} and did not end the case. Read its transcript."
            )
            raise self._failure(Cause.TIME_LIMIT, reason) from None
        if not reply.usage.input_tokens:
            # A server that reports no usage must not slip past every cap.
            reply.usage.input_tokens = sum(_tokens_in(message.parts) for message in self.messages)
            reply.usage.output_tokens = _tokens_in(reply.parts)
        return await self._journal_reply(reply, providers.cost_of(reply, connection))

    async def _journal_reply(self, reply: ModelResponse, cost: providers.Cost) -> Step:
        memo, usage = providers.dump_reply(reply), reply.usage

        def count() -> JsonObject:
            budgets.add_usage(self.hold, usage.input_tokens + usage.output_tokens, cost)
            return {"text": storable(self.dialect.words(reply))}

        try:
            return await self.journal.write(
                Step.Kind.REPLY,
                count,
                memo=memo,
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cost=cost,
            )
        except RunOver:
            await stored(count)
            raise

    async def _carry_out(self, wishes: list[Wish]) -> bool:
        """Whether the case was ended."""
        answered, shown = [], []
        for place, wish in enumerate(wishes):
            step = self.journal.recall() or await self._grant(wish, place, len(wishes))
            outcome = {field: value for field, value in step.content.items() if field not in ("tool", "arguments")}
            if "result" in outcome and wish.tool == READ_ATTACHMENT:
                shown += await self.reader.show(outcome["result"])
            elif "result" in outcome and self.dialect.tools[wish.tool].ends:
                return True
            answered.append((wish, clip(jsontext.dumps(outcome), RESULT_CHARS)))
        self.messages.append(ModelRequest([*self.dialect.results(answered).parts, *shown]))
        return False

    async def _grant(self, wish: Wish, place: int, among: int) -> Step:
        entry = {"tool": wish.tool, "arguments": wish.arguments}
        try:
            tool, arguments = self._check(wish, place, among)
            if tool.call is not None:
                return await self.journal.write(Step.Kind.TOOL, partial(_act, entry, tool, arguments))
            own = {ASK_PERSON: self._ask_person, READ_ATTACHMENT: self.reader.read}
            outcome = await (self._call(tool, arguments) if tool.grant else own[wish.tool](arguments))
        except RunOver:
            raise
        except Problem as refusal:
            outcome = {"error": refusal.detail}
        return await self.journal.write(Step.Kind.TOOL, lambda: entry | outcome)

    def _check(self, wish: Wish, place: int, among: int) -> tuple[Tool, JsonObject]:
        if place >= CALLS_PER_REPLY:
            raise Problem(f"Make at most {CALLS_PER_REPLY} calls in one reply.")
        if (tool := self.dialect.tools.get(wish.tool)) is None:
            raise Problem(f"There is no such tool. {suggest(wish.tool, self.dialect.tools)}")
        if not isinstance(wish.arguments, dict):
            raise Invalid.field("arguments", "Send one valid JSON object.")
        if tool.ends and among > 1:
            raise Problem("The case was not ended. Read the other results, then send one ending alone in its reply.")
        return tool, wish.arguments

    async def _call(self, tool: Tool, arguments: JsonObject) -> JsonObject:
        assert tool.grant
        call = await make_call(self.hold, self.journal.next_number, tool.grant.connection, tool.grant.tool, arguments)
        if not call.is_done:
            return {"error": call.error}
        return {"result": call.result} | ({"ran_with": call.arguments} if call.arguments != arguments else {})

    async def _ask_person(self, arguments: JsonObject) -> JsonObject:
        asked, step = parse(AskPerson, arguments), self.journal.next_number
        request = await stored(Request.objects.filter(run_id=self.hold.run_id, step=step).first)
        if request is None:
            await stored(ask, hold=self.hold, new=NewRequest(title=asked.question, choices=asked.choices), step=step)
            raise Suspended
        return {"result": {"answer": request.answer, "by": request.answered_by} | await stored(listed, self.hold)}


def _tokens_in(parts: Sequence[object]) -> int:
    """A guess. An image or a scan is the only part whose content is a list."""
    return sum(
        TOKENS_PER_IMAGE if isinstance(getattr(part, "content", None), list) else len(repr(part)) // CHARS_PER_TOKEN
        for part in parts
    )


def _act(entry: JsonObject, tool: Tool, arguments: JsonObject) -> JsonObject:
    assert tool.call
    return entry | {"result": jsontext.loads(jsontext.encode(tool.call(arguments)))}
