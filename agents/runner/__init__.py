"""The process that carries journaled runs. pydantic-ai takes seconds to import, so `service` loads it on first use."""
