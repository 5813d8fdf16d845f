def import_pass() -> None:
    pass
