"""Comments on a case, and whom they @mention."""

import re
from collections import Counter
from typing import Annotated

from pydantic import Field

from agents.engine.amending import comment_on
from agents.engine.state import CaseState
from core import limits
from core.validation import FILLED, Input
from queues.models import Case
from workspaces.actor import Actor
from workspaces.models import Membership, Team

MENTION = re.compile(r"(?<![\w@.])@([\w.+-]*\w(?:@[\w.-]*\w)?)")


class Comment(Input):
    text: Annotated[str, Field(max_length=limits.NOTE_CHARS), FILLED]


def handles(actor: Actor) -> dict[str, tuple[str, str]]:
    """What follows the @, with whom it addresses and their name. A person goes by their address, or its first part."""
    teams = {team.slug: (f"team:{team.slug}", team.name) for team in actor.visible(Team)}
    users = [member.user for member in actor.visible(Membership).select_related("user")]
    taken = Counter([*teams, *(user.email.partition("@")[0] for user in users)])
    short = {user: user.email.partition("@")[0] for user in users}
    return teams | {
        handle if taken[handle] == 1 else user.email: (f"user:{user.email}", str(user))
        for user, handle in short.items()
    }


def add_comment(*, actor: Actor, case: Case, comment: Comment) -> CaseState:
    known = {handle: address for handle, (address, _) in handles(actor).items()}
    known |= {address.removeprefix("user:"): address for address in known.values() if address.startswith("user:")}
    mentions = {known[handle]: None for handle in MENTION.findall(comment.text.lower()) if handle in known}
    return comment_on(actor=actor, case=case, text=comment.text, mentions=list(mentions))
