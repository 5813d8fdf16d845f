"""The process that carries model runs. pydantic-ai takes seconds to import, so `service` loads it on first use."""
