def fire_schedules() -> None:
    pass


def read_mailboxes() -> None:
    pass
