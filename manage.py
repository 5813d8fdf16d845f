#!/usr/bin/env python
"""Django's own commands, against the same database that `casework` uses."""

import sys

from django.core.management import execute_from_command_line

from casework import startup

if __name__ == "__main__":
    with startup.database():
        execute_from_command_line(sys.argv)
