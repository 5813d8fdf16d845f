"""The form for an agent's whole set-up."""

from dataclasses import replace

from agents.checking import ONLY_FOR
from agents.specs import DEFAULT_CONCURRENCY, DEFAULT_LEASE, DEFAULT_MAX_STEPS, DEFAULT_MAX_TIME, AgentSpec, Kind
from casework.console.editor.controls import Choice, Control, Flag, Group, Option, Rows, Text, Ticks
from casework.console.editor.nodes import Node
from casework.console.editor.rule_controls import RULE
from casework.console.editor.tool_controls import GRANT, policy, read_policy
from core import durations
from core.errors import Invalid
from core.validation import parse

KINDS = (
    Option(Kind.MODEL, "Model", help="A language model follows the procedure, with the tools that you grant."),
    Option(Kind.RULES, "Rules", help="Ordered rules decide, with no model."),
    Option(Kind.PEOPLE, "People", help="A team takes cases one by one, with the procedure as a checklist."),
    Option(Kind.WORKER, "Worker", help="A program of yours claims cases through the API."),
)
NO_QUEUES = "There are no queues yet. A process file makes them."
FIELDS: dict[str, Control] = {
    "name": Text("Name", placeholder="The slug, in words"),
    "kind": Choice("Kind", options=KINDS),
    "connection": Choice("Model connection", options="models", blank="Choose a connection"),
    "team": Choice("Team", options="teams", blank="Anyone who may work cases"),
    "procedure": Text(
        "Procedure",
        "Write it for one case. Type @ to mention an agent or a queue.",
        only=("kind", Kind.MODEL, Kind.PEOPLE),
        lines=8,
    ),
    "documents": Ticks("Reference documents", options="documents", blank="There are no documents yet."),
    "consumes": Ticks("Consumes", "It takes these queues’ new cases.", options="queues", blank=NO_QUEUES),
    "adds_to": Ticks("Adds to", options="queues", blank=NO_QUEUES),
    "hands_over_to": Ticks("Hands over to", options="agents", blank="There are no other agents yet."),
    "tools": Rows("Tools", noun="tool", row=GRANT, look="cards"),
    "rules": Rows("Rules", noun="rule", row=RULE, look="cards"),
    "asks": Group("Who is asked", fields=policy, read=read_policy),
    "complete_when": Text(
        "May complete only when",
        "A condition over the case and its successful calls. A complete that fails it is refused.",
        placeholder="has(data.ticket)",
        look="code",
    ),
    "concurrency": Text("Cases at once", placeholder="Default", whole_number=True, look="short"),
    "lease": Text("Lease", "How long a run may be silent.", placeholder="Default", look="short"),
    "retries": Text("Retries if lost", placeholder="0", whole_number=True, look="short"),
    "max_steps": Text("Steps per run", placeholder=str(DEFAULT_MAX_STEPS), whole_number=True, look="short"),
    "max_time": Text("Time per run", placeholder=durations.spell(DEFAULT_MAX_TIME), look="short"),
    "rate_limit": Group(
        fields=lambda: {
            "runs": Text(
                "Start at most", "Runs. Further cases wait.", placeholder="Any number", whole_number=True, look="short"
            ),
            "per": Text("Within any", "Such as 1s, 1m or 1h.", look="short"),
        }
    ),
    "working_hours_only": Flag("Start runs only in the workspace’s working hours"),
    "max_cases_per_run": Text(
        "New cases per run",
        "The rest are left over, and reported.",
        placeholder="Any number",
        whole_number=True,
        look="short",
    ),
    "ask_if_more_than": Text(
        "Ask if more than",
        "New cases. None starts until the run ends.",
        placeholder="Never ask",
        whole_number=True,
        look="short",
    ),
}
AGENT = Group(
    fields=lambda: {
        name: replace(control, only=("kind", *ONLY_FOR[name])) if name in ONLY_FOR else control
        for name, control in FIELDS.items()
    },
    keep_blank=True,
)
# The page's sections: heading, introduction and fields.
SECTIONS = (
    ("Agent", "", ("name", "kind", "connection", "team")),
    ("Instructions", "", ("procedure", "documents")),
    ("Assignments", "Where its cases come from, and where they may go.", ("consumes", "adds_to", "hands_over_to")),
    ("Tools", "It may call these and no others. If no approver is named, any operator may decide.", ("tools",)),
    ("Rules", "The first that matches ends the run. In a value, {{ }} holds an expression.", ("rules",)),
    ("Adding cases", "Guards against a run that adds too many.", ("max_cases_per_run", "ask_if_more_than")),
    (
        "Questions",
        "Who gets its questions and is asked about many cases. If nobody is named, any operator may answer.",
        ("asks",),
    ),
    ("Pace", "", ("rate_limit", "working_hours_only")),
    ("Limits", "", ("complete_when", "concurrency", "lease", "retries", "max_steps", "max_time")),
)


def read_spec(form: Node) -> AgentSpec:
    fields, before = form.read(), form.stored
    if form.faults:
        raise Invalid({})
    if (kind := before["kind"]) != fields.get("kind"):
        # The old kind's defaults were nobody's choice: people cannot work within a model's lease.
        defaults = {"concurrency": DEFAULT_CONCURRENCY[kind], "lease": durations.spell(DEFAULT_LEASE[kind])}
        for name, default in defaults.items():
            if fields.get(name) == before.get(name) == default:
                del fields[name]
    return parse(AgentSpec, fields)
