"""The shapes of replies, under one name so that they stand apart from the rows they describe: `shapes.Case`."""

# ruff: noqa: F403
from casework.api.shapes.cases import *
from casework.api.shapes.common import *
from casework.api.shapes.files import *
from casework.api.shapes.oversight import *
from casework.api.shapes.people import *
from casework.api.shapes.runs import *
from casework.api.shapes.set_up import *
from casework.api.shapes.triggers import *
