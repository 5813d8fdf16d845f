from casework.operating.page import row_url
from workspaces.models import AuditEntry

OPERATOR = "root@host.example (installation operator)"


def url_of(row):
    return row_url(type(row), row.pk)


def act(admin, row, action, status=302, **fields):
    response = admin.post(url_of(row), {"action": action} | fields)
    assert response.status_code == status, response.text
    return response


def logged(tenant):
    """What the workspace's audit log says that the operator did."""
    entries = AuditEntry.objects.filter(workspace=tenant.workspace, actor=OPERATOR).order_by("id")
    return [entry.action for entry in entries]
