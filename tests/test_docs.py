import os
import re
import subprocess
from pathlib import Path

import pytest

from workspaces.members import join_team
from workspaces.roles import PERMISSIONS, Permission, Role

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def samples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page, "yaml")], ids=lambda page: page.name)
def test_the_process_files_in_the_docs_apply(acme, model, bank, page):
    bank.connect(acme)
    for email in ("finance", "controller"):
        join_team(actor=acme.actor, membership=acme.teammate("operator", email).membership, slug="finance")
    model.connect(acme)

    for sample in samples(page, "yaml"):
        assert acme.apply(sample)["changed"]


def test_the_worker_in_the_docs_completes_its_case(live):
    [script] = samples(ROOT / "docs/workers.md", "sh")

    environment = os.environ | {"CASEWORK_URL": live.url, "CASEWORK_API_KEY": live.key}
    subprocess.run(["bash", "-ec", script], env=environment, check=True)

    assert live.counts() == {"completed": 1}


def test_the_docs_print_the_permission_table():
    lines = (ROOT / "docs/access.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]

    assert ["May", *Role.labels] in rows
    for permission in Permission:
        assert [permission.capitalize(), *("✓" * (permission in PERMISSIONS[role]) for role in Role)] in rows


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
