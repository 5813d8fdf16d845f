"""One model agent's turn on one case: ask the model, carry out its calls, and go on until there is an ending."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any, cast

from pydantic_ai import (
    ModelMessage,
    ModelMessagesTypeAdapter,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from agents.engine.ledger import RunOver
from agents.engine.settling import Settlement, settle_one
from agents.engine.state import Hold
from agents.models import Step
from agents.runner import providers
from agents.runner.briefing import INSTRUCTIONS, REMINDER, Briefing
from agents.runner.case_tools import case_tools
from core import db, jsontext
from core.errors import Invalid, Problem
from core.jsontext import JsonObject
from core.live import hints
from core.text import clip, storable, suggest
from queues import topics
from queues.vocabulary import Cause

REMINDERS = 2
CALLS_PER_REPLY = 50
RESULT_CHARS = 100_000


def _storable_reply(reply: ModelResponse) -> ModelResponse:
    """A lone surrogate could be neither stored nor sent back to the model."""
    text = json.dumps(ModelMessagesTypeAdapter.dump_python([reply]), default=str).encode()
    if (mended := jsontext.replace_unstorable(text)) != text:
        [reply] = cast(list[ModelResponse], ModelMessagesTypeAdapter.validate_json(mended))
    return reply


def _arguments(call: ToolCallPart) -> object:
    text = call.args if isinstance(call.args, str) else json.dumps(call.args or {})
    try:
        return jsontext.read_untrusted(storable(text).encode() or b"{}", substitute=True)
    except ValueError:
        return storable(clip(text, 1_000))


def _cost(reply: ModelResponse) -> Decimal | None:
    try:
        return reply.cost().total_price
    except (LookupError, ValueError):
        return None


class ModelRun:
    def __init__(self, hold: Hold, briefing: Briefing, on_effect: Callable[[], None]) -> None:
        self.hold = hold
        self.on_effect = on_effect
        self.endpoint = providers.Endpoint.of(briefing.connection)
        self.tools = case_tools(hold, briefing)
        self.endings = ", ".join(name for name, tool in self.tools.items() if tool.ends)
        self.steps = 0
        spec = hold.setup.spec
        instructions = INSTRUCTIONS.format(
            name=spec.name or hold.setup.slug, endings=self.endings, procedure=spec.procedure
        )
        self.messages: list[ModelMessage] = [
            ModelRequest([SystemPromptPart(instructions), *ModelRequest.user_text_prompt(briefing.case_json).parts])
        ]

    async def work(self) -> None:
        if (settlement := await self._converse()) is not None:
            await db.in_thread(db.outlasting, 10, lambda: settle_one(settlement))

    async def _converse(self) -> Settlement | None:
        """Returns the ending that the platform must give, or None once the model has given one."""
        definitions = [
            ToolDefinition(name=name, description=tool.description, parameters_json_schema=tool.schema, strict=False)
            for name, tool in self.tools.items()
        ]
        most_steps, reminders = self.hold.setup.spec.max_steps or 0, 0
        for _ in range(most_steps):
            try:
                # Small models write their calls as text. Once reminded, a model is made to call, where it can be.
                reply = await model_request(
                    providers.model_for(self.endpoint),
                    self.messages,
                    model_request_parameters=ModelRequestParameters(
                        function_tools=definitions, allow_text_output=not reminders
                    ),
                )
            except Exception as error:
                return providers.settlement_for(error, self.hold, self.endpoint)
            self.messages.append(reply := _storable_reply(reply))
            said = reply.text or ""
            await self._note(
                Step.Kind.REPLY,
                {"text": said},
                input_tokens=reply.usage.input_tokens,
                output_tokens=reply.usage.output_tokens,
                cost=_cost(reply),
            )
            if reply.tool_calls:
                if await self._carry_out(reply.tool_calls):
                    return None
            elif reminders < REMINDERS:
                reminders += 1
                reminder = REMINDER.format(endings=self.endings)
                self.messages.append(ModelRequest.user_text_prompt(reminder))
                await self._note(Step.Kind.REMINDER, {"text": reminder})
            else:
                reason = (
                    "The model stopped without ending the case, though it was reminded. Check that every branch of the"
                    f" procedure names an ending, then retry. Its last words: “{clip(said, 300)}”"
                )
                return Settlement.failure(self.hold, Cause.NO_ENDING, reason)
        reason = (
            f"The model took its {most_steps} steps and did not end the case. Read the run's transcript, then retry."
        )
        return Settlement.failure(self.hold, Cause.STEP_LIMIT, reason)

    async def _carry_out(self, calls: list[ToolCallPart]) -> bool:
        """Whether the case was ended."""
        returns = []
        for place, call in enumerate(calls):
            arguments, ended = _arguments(call), False
            try:
                if place >= CALLS_PER_REPLY:
                    raise Problem(f"Make at most {CALLS_PER_REPLY} calls in one reply.")
                outcome = {"result": await self._call(call.tool_name, arguments, alone=len(calls) == 1)}
                ended = self.tools[call.tool_name].ends
            except RunOver:
                raise
            except Problem as refusal:
                outcome = {"error": refusal.detail}
            await self._note(Step.Kind.TOOL, {"tool": storable(call.tool_name), "arguments": arguments} | outcome)
            if ended:
                return True
            returns.append(
                ToolReturnPart(call.tool_name, clip(jsontext.dumps(outcome), RESULT_CHARS), call.tool_call_id)
            )
        self.messages.append(ModelRequest(returns))
        return False

    async def _call(self, name: str, arguments: object, *, alone: bool) -> object:
        if (tool := self.tools.get(name)) is None:
            raise Problem(f"There is no such tool. {suggest(name, self.tools)}")
        if not isinstance(arguments, dict):
            raise Invalid.field("arguments", "Send one valid JSON object.")
        if tool.ends and not alone:
            raise Problem("The case was not ended. Read the other results, then send one ending alone in its reply.")
        if tool.adds:
            self.on_effect()
        return await db.in_thread(tool.call, arguments)

    async def _note(self, kind: Step.Kind, content: JsonObject, **usage: Any) -> None:
        self.steps += 1
        hold = self.hold
        step = Step(
            workspace_id=hold.setup.workspace_id,
            run_id=hold.run_id,
            number=self.steps,
            kind=kind,
            content=content,
            **usage,
        )

        def save() -> None:
            Step.objects.bulk_create([step], ignore_conflicts=True)
            hints.send(hints.Audience.WEB, [topics.case(hold.case_id)])

        await db.in_thread(db.outlasting, 10, save)
