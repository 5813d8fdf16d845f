from casework.triggers.mail.polling import start_due_checks
from casework.triggers.schedules import fire_due


def fire_schedules() -> None:
    fire_due()


def read_mailboxes() -> None:
    start_due_checks()
