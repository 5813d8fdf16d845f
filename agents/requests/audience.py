"""Who is asked, and who may answer."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from agents.engine.suspending import ADMINS
from agents.grants import Audience, Policy
from agents.models import Decision, Request
from core.clock import Now
from core.errors import Conflict, Forbidden
from core.text import suggest
from core.validation import Path
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.models import Membership, Team
from workspaces.roles import ANSWERING_ROLES, Permission


def _members() -> QuerySet[Membership]:
    return Membership.objects.filter(role__in=ANSWERING_ROLES, user__is_active=True).select_related("user")


def _addresses(member: Membership) -> set[str]:
    teams = (f"team:{place.team.slug}" for place in member.places.all())
    return {f"user:{member.user.email}", f"role:{member.role}", *teams}


def _seats(actor: Actor) -> list[Membership]:
    """The actor's own membership, then those of the absent people whose deputy they are."""
    if actor.membership is None:
        return []
    own = actor.membership.id
    seats = _members().filter(Q(id=own) | Q(deputy_id=own, away_until__gt=Now())).prefetch_related("places__team")
    return sorted(seats, key=lambda seat: seat.id != own)


def _may_answer(member: Membership, queue: Queue) -> bool:
    return not queue.restricted or Actor.of(member).may(Permission.ANSWER, queue)


def members_named(workspace_id: UUID, addressees: Collection[str]) -> QuerySet[Membership]:
    def named(prefix: str) -> list[str]:
        return [address.removeprefix(prefix) for address in addressees if address.startswith(prefix)]

    members = Membership.objects.filter(workspace_id=workspace_id, user__is_active=True)
    direct = members.filter(
        Q(user__email__in=named("user:")) | Q(role__in=named("role:")) | Q(places__team__slug__in=named("team:"))
    )
    return members.filter(id__in=direct.values("id")).select_related("user", "workspace")


def members_addressed(queue: Queue, addressees: Collection[str]) -> list[Membership]:
    """Those whom the addressees name, and the deputies of any who are away, if they may work the queue."""
    direct = members_named(queue.workspace_id, addressees).filter(role__in=ANSWERING_ROLES)
    deputies = direct.filter(away_until__gt=Now()).values("deputy_id")
    asked = _members().filter(Q(id__in=direct.values("id")) | Q(id__in=deputies)).select_related("workspace")
    return [member for member in asked if _may_answer(member, queue)]


def stranded(request: Request) -> bool:
    """Whether all whom it names have left or may not work its queue. The admins then answer it."""
    return not members_addressed(request.queue, request.addressees)


def inbox(actor: Actor) -> QuerySet[Request]:
    """The open requests that wait for this person's say."""
    requests = actor.allowed(Request, Permission.ANSWER).filter(status=Request.Status.OPEN)
    actor.require(Permission.VIEW)
    if actor.user_id is None:
        return requests.none()
    addresses = {address for seat in _seats(actor) for address in _addresses(seat)}
    own = Q(user_id=actor.user_id) | Q(seat_user_id=actor.user_id)
    said = Decision.objects.filter(own, request=OuterRef("id"), version=F("request__version"))
    return requests.filter(~Exists(said), addressees__overlap=list(addresses)).exclude(
        excluded_user_ids__contains=[actor.user_id]
    )


def seat_for(actor: Actor, request: Request, *, taken: Collection[UUID] = ()) -> Membership:
    """Whose say the actor would give, or why they may not. `taken` holds those who have had theirs."""
    actor.require(Permission.ANSWER, request)
    if actor.user_id in request.excluded_user_ids:
        raise Forbidden("You submitted this, so someone else must decide.", code="submitter_excluded")
    policy = Policy.model_validate(request.policy)
    seats = _seats(actor)
    if policy.addressees():
        addressed = [seat for seat in seats if _addresses(seat).intersection(request.addressees)]
        seats = addressed or [seat for seat in seats[:1] if _addresses(seat).intersection(ADMINS) and stranded(request)]
    seats = [seat for seat in seats if seat.user_id not in request.excluded_user_ids]
    if not seats:
        raise Forbidden(f"This request is for {spell_addressees(request.addressees)}.", code="not_addressed")
    free = [seat for seat in seats if seat.user_id not in taken]
    if actor.user_id in taken or not free:
        raise Conflict("This needs a second, different person.", code="already_approved")
    return free[0]


def spell_addressees(addressees: Collection[str]) -> str:
    if {f"role:{role}" for role in ANSWERING_ROLES} <= set(addressees):
        return "anyone who answers requests"
    forms = {"user": "{}", "team": "the team {}", "role": "any {}"}
    return " or ".join(forms[kind].format(name) for kind, _, name in (each.partition(":") for each in addressees))


def policy_faults(workspace_id: UUID, policy: Policy) -> list[tuple[Path, str]]:
    """Anyone it names who could never answer."""
    faults: list[tuple[Path, str]] = []
    audiences: dict[Path, Audience | None] = {(): policy, ("escalate_to",): policy.escalate_to}
    for path, audience in audiences.items():
        if audience is None or not audience.addressees():
            continue
        known = {
            "people": set(_members().filter(workspace_id=workspace_id).values_list("user__email", flat=True)),
            "teams": set(Team.objects.filter(workspace_id=workspace_id).values_list("slug", flat=True)),
            "roles": set(ANSWERING_ROLES),
        }
        for field, names in known.items():
            for place, name in enumerate(getattr(audience, field)):
                if name not in names:
                    text = f'"{name}" is not among the {field} that can answer requests here. {suggest(name, names)}'
                    faults.append(((*path, field, place), text))
    if policy.people and not (policy.teams or policy.roles) and len(set(policy.people)) < policy.approvals:
        faults.append((("approvals",), "Two approvals need two people. Name another, a team or a role."))
    return faults
