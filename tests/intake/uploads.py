from casework.intake.importing import import_pass
from casework.intake.models import Import
from queues.models import Case


def upload(tenant, content, *, queue="tickets", status=202, headers=None, **options):
    files = {"file": ("cases.csv", content.encode() if isinstance(content, str) else content)}
    return tenant.post(f"/queues/{queue}/imports", files=files, data=options, status=status, headers=headers)


def finish_imports():
    while Import.objects.filter(status="running").exists():
        import_pass()


def progress(tenant, started):
    return tenant.get(f"/imports/{started['id']}")


def imported(tenant, content, **options):
    started = upload(tenant, content, **options)
    finish_imports()
    return progress(tenant, started)


def rejected_rows(tenant, started):
    reply = tenant.http.get(f"/imports/{started['id']}/rejected")
    assert reply.status_code == 200, reply.text
    return reply.content


def numbered(rows):
    return "title\n" + "".join(f"Row {n}\n" for n in range(rows))


def stored(field):
    """One field of every case, in the order they would be claimed."""
    return list(Case.objects.order_by("id").values_list(f"content__{field}", flat=True))
