"""Two workspaces. Acme has an open wing and a restricted one, and its rival has a third."""

from django.contrib.auth.hashers import make_password

from agents.models import Run
from casework.intake.models import Import
from casework.notices.making import make_notices
from casework.notices.models import Notice
from casework.operating.actions.operators import add_operator
from casework.oversight.alerting import alert_pass
from casework.oversight.models import BulkAction, SavedView
from tests.access.routes.furnishing import Wing, furnish_office
from tests.access.routes.table import ROLES
from tests.support.accounts import PASSWORD, give_two_factor
from tests.support.tenants import Tenant
from tests.support.waiting import eventually
from workspaces import tokens
from workspaces.models import ApiKey, User


class World:
    def __init__(self, url):
        self.founder, self.rival = Tenant.create("acme"), Tenant.create("rival")
        self.host = add_operator(email="root@host.example")
        self.members = {role: self.founder.teammate(role, f"the-{role}" if role == "owner" else role) for role in ROLES}
        self.members |= {level: self.founder.teammate("builder", f"may-{level}") for level in ("view", "work")}
        wings = Wing(self.founder, "open", url), Wing(self.founder, "closed", url), Wing(self.rival, "foreign", url)
        opened, closed, foreign = wings

        for wing in (opened, closed):
            self.founder.call("PUT", f"/queues/{wing.parts}", {"owner": "builder@acme.example"})
        crossing = self._cross(opened, closed)
        for wing in wings:
            wing.furnish(self.rival.user.email if wing is foreign else "operator@acme.example")
        office, foreign_office = furnish_office(self.founder, opened) | crossing, furnish_office(self.rival, foreign)
        # Everyone is told of everything first, and only then loses access.
        alert_pass()
        eventually(lambda: make_notices() or Notice.objects.filter(case_id=foreign.asking).exists())
        for wing in wings:
            wing.things["running_import"] = wing.upload()
            wing.things["notice"] = Notice.objects.filter(case_id=wing.asking).latest("id").id
        self._share(opened, closed)
        self._give_passwords()
        give_two_factor(User.objects.get(id=office["user"]))
        self.open, self.closed, self.foreign = (
            {name: str(value) for name, value in things.items()}
            for things in (opened.things | office, closed.things | office, foreign.things | foreign_office)
        )

    def _cross(self, opened, closed):
        """Give an open case a restricted parent and a restricted child."""
        for wing, other in ((opened, closed), (closed, opened)):
            wing.publish(adds_to=[wing.parts, other.queue, other.parts])
        _, run = closed.start()
        [child] = self.founder.post(f"/runs/{run}/cases", opened.new_case(queue=opened.queue))["cases"]
        child_run = self.founder.start(opened.worker)
        self.founder.post(f"/runs/{child_run}/cases", closed.new_case(queue=closed.parts))
        for wing in (opened, closed):
            wing.publish()
        return {"crossing": child["id"], "crossing_run": child_run}

    def _share(self, opened, closed):
        email = {name: member.user.email for name, member in self.members.items()}
        for thing in opened.shareable:
            self.founder.share(thing, people={email["builder"]: "manage", email["manager"]: "manage"})
        for thing in closed.shareable:
            self.founder.share(thing, restricted=True, people={email["view"]: "view", email["work"]: "work"})

    def _give_passwords(self):
        password = make_password(PASSWORD)
        for user in (self.host, *(each.user for each in (self.rival, self.members["viewer"]))):
            user.password = password
            user.save()

    def hand_to(self, member):
        """Make theirs what only its author may use, in the restricted wing too, as if they once had access there."""

        def rows(model, *names):
            return model.objects.filter(id__in=[things[name] for things in (self.open, self.closed) for name in names])

        key = ApiKey.objects.get(digest=tokens.digest(member.key))
        rows(SavedView, "view").update(author=member.membership)
        rows(BulkAction, "bulk", "bulk_draft").update(author=member.membership)
        rows(Import, "import", "running_import", "draft_import").update(uploader=member.membership, api_key_id=key.id)
        rows(Run, "taken").update(user_id=member.user.id)
        rows(ApiKey, "own_key").update(membership=member.membership)
