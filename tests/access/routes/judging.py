"""Sends the lines of the tables as one caller, and gathers every reply that is not as it should be."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from casework.console.page import Page
from tests.access.routes.furnishing import KINDS, QUEUE, TIES, marker
from tests.access.routes.table import ROLES
from tests.access.routes.walking import Walker
from tests.access.routes.world import World

SUCCESS = frozenset({200, 201, 202, 204, 302})
REFUSALS = frozenset({400, 403, 404, 409})
ID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# They keep an order as it was given, with any id in it.
ECHOES = ("workspaces_auditentry", "oversight_bulkaction")


def ids_in(values):
    return {value for value in values if ID.fullmatch(value)}


@dataclass
class Walk:
    world: World
    walker: Walker
    role: str | None = None
    scopes: frozenset[str] = frozenset({"all"})
    # The kinds of thing that the caller cannot see in the restricted wing.
    blind_to: frozenset[str] = frozenset(KINDS)
    # The wing of the other tenant.
    strange: str = "foreign"
    faults: list[str] = field(default_factory=list)

    @cached_property
    def barred(self):
        """The names of what the caller cannot see in the restricted wing."""
        return {name for name, kinds in TIES.items() if kinds & self.blind_to}

    @cached_property
    def secrets(self):
        strange = getattr(self.world, self.strange)
        markers = {marker(self.strange), *(marker("closed", kind) for kind in self.blind_to)}
        # A case's timeline names its runs, whichever agent's they are.
        named = set() if QUEUE in self.blind_to else {"run", "taken"}
        return markers | ids_in([*strange.values(), *(self.world.closed[name] for name in self.barred - named)])

    def may(self, line):
        has_scope = not line.is_api or self.scopes & line.scopes
        return bool(self.role and has_scope) and ROLES.index(self.role) >= ROLES.index(line.role)

    def expect(self, line, things, statuses, *, drawn_from=None, untouched=(), how=""):
        """No reply holds a secret. A refusal changes no row, and a success none that holds what is `untouched`."""
        reply = self.walker.send(line, things, drawn_from=drawn_from, compare=statuses != SUCCESS or bool(untouched))
        is_sent_away = reply.location.startswith("/sign-in/?next=")
        if is_sent_away and statuses == {401}:
            reply.status = 401
        elif is_sent_away or (reply.status == 302 and line.verb == "GET" and statuses == SUCCESS and not untouched):
            self.faults.append(f"{line.place} {line.address}: went to {reply.location}")
        place = f"{line.place} {line.verb} {line.address} {how}"
        self._judge(place, reply, statuses, sent={things[name] for name in line.names})
        # A webhook's history notes the deliveries that it refuses.
        if reply.status >= 400 and not line.address.startswith("/hooks/"):
            wrong = reply.changed
        else:
            wrong = {row for row in reply.changed if not row.startswith(ECHOES) and any(map(row.count, untouched))}
        if wrong:
            self.faults.append(f"{place}: {reply.status} changed {sorted({row.split()[0] for row in wrong})}")
        if line.verb == "GET" and self._is_live(line, things):
            held = ids_in(self.secrets)
            pushed = self.walker.watch(line.url(things), map(UUID, held))
            expected = {200} if reply.status in SUCCESS else {403} if reply.status == 401 else {reply.status}
            self._judge(f"{place} (its socket)", pushed, expected, sent=held)
        return reply

    def _is_live(self, line, things):
        view = getattr(line.route(things).func, "view_class", object)
        return issubclass(view, Page) and view.regions is not Page.regions

    def _judge(self, place, reply, statuses, sent):
        if reply.status not in statuses:
            self.faults.append(f"{place}: expected {'success' if statuses == SUCCESS else set(statuses)}, got {reply}")
        text = reply.text.lower()
        for secret in self.secrets - sent:
            if (at := text.find(secret)) >= 0:
                self.faults.append(f"{place}: leaks {secret} in …{reply.text[max(0, at - 100) : at + 60]!r}…")

    def in_the_open(self, lines):
        for line in lines:
            refusal = {404} if "hidden" in line.flags and self._has_scope(line) else {403}
            self.expect(line, self.world.open, SUCCESS if self.may(line) else refusal)

    def _has_scope(self, line):
        return not line.is_api or bool(self.scopes & line.scopes)

    def with_others_ids(self, lines, wing, names):
        """Each line with all of `names` taken from another wing, then with one at a time among the caller's own."""
        own, other = self.world.open, getattr(self.world, wing)
        for line in lines:
            named = [name for name in line.names if name in names]
            for swapped in dict.fromkeys([tuple(named), *zip(named)]) if named else ():
                things = own | {name: other[name] for name in swapped}
                untouched = {*self.secrets, *ids_in(other[name] for name in swapped)}
                statuses = self._for_unknown(line, swapped, wing)
                self.expect(line, things, statuses, drawn_from=own, untouched=untouched, how=f"with {wing} {swapped}")

    def _for_unknown(self, line, swapped, wing):
        if not self.may(line):
            # Whether role or id is refused first, it is the same as for something that does not exist.
            unknown = self.world.open | {name: self.world.foreign[name] for name in swapped}
            return {self.walker.send(line, unknown, drawn_from=self.world.open, compare=False).status} - SUCCESS
        if "creates" in line.flags:
            return SUCCESS | REFUSALS if wing == "foreign" else REFUSALS
        if set(swapped).intersection(line.names_in_path):
            return {404}
        return SUCCESS if "skips" in line.flags else REFUSALS
