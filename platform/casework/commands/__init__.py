"""The `casework` command. Only the subcommand that runs is imported, and those that call the API load no Django."""

import importlib

import click

from casework.commands.reporting import ReportingGroup

OVER_THE_API = {
    "apply": "remote.process_files",
    "export": "remote.process_files",
    "schema": "remote.process_files",
    "import": "remote.importing",
    "queues": "remote.queues",
    "cases": "remote.cases",
    "runs": "remote.runs",
    "requests": "remote.requests",
    "completion": "completion",
}
ON_THE_SERVER = {
    **dict.fromkeys(("serve", "demo", "web", "dispatcher", "runner"), "processes"),
    "workspace": "workspaces",
    "sign-in-link": "workspaces",
    "reset-two-factor": "accounts",
    "operator": "operators",
}
MODULES = OVER_THE_API | ON_THE_SERVER
SECTIONS = {"With CASEWORK_URL and CASEWORK_API_KEY": OVER_THE_API, "On the server": ON_THE_SERVER}


class _Commands(ReportingGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = f"{cmd_name}s" if f"{cmd_name}s" in OVER_THE_API else cmd_name
        if name not in MODULES:
            return None
        found = vars(importlib.import_module(f"{__name__}.{MODULES[name]}")).values()
        return next(each for each in found if isinstance(each, click.Command) and each.name == name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(str(each.name), each.get_short_help_str(200)) for each in commands])


main = _Commands(
    "casework",
    help="Business work as cases in queues, worked by AI agents, rules, outside workers and people.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(package_name="casework")(main)
