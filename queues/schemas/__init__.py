"""A queue's optional JSON Schema for its cases' data."""

from queues.schemas.checking import data_faults
from queues.schemas.fields import Field, FieldType, fields_of

__all__ = ["Field", "FieldType", "data_faults", "fields_of"]
