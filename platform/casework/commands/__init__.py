"""The `casework` command. Each subcommand imports Django only when it runs."""

import click

from casework.commands import accounts, operators, processes, workspaces
from casework.commands.reporting import ReportingGroup

main = ReportingGroup(
    "casework",
    help="Business work as cases in queues, worked by AI agents, rules, outside workers and people.",
    commands=[
        processes.serve,
        processes.demo,
        processes.web,
        processes.dispatcher,
        processes.runner,
        workspaces.workspace,
        workspaces.sign_in_link,
        accounts.reset_two_factor,
        operators.operator,
    ],
)
click.version_option(package_name="casework")(main)
