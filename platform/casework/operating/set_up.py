from typing import Any

from django.urls import reverse_lazy

# Neither configuration looks for other apps' admin modules, so no library's models are ever registered.
APPS = [
    "unfold.apps.BasicAppConfig",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "casework.operating",
]

_SECTIONS = [
    ("Workspaces", "domain", "workspaces_workspace"),
    ("People", "person", "workspaces_user"),
    ("Memberships", "badge", "workspaces_membership"),
    ("Queues", "stacks", "queues_queue"),
    ("Agents", "smart_toy", "agents_agent"),
    ("Cases", "inbox", "queues_case"),
    ("Audit log", "history", "workspaces_auditentry"),
]
_LINKS = [
    {"title": title, "icon": icon, "link": reverse_lazy(f"admin:{model}_changelist")}
    for title, icon, model in _SECTIONS
]
UNFOLD: dict[str, Any] = {"SIDEBAR": {"navigation": [{"items": _LINKS}]}}
