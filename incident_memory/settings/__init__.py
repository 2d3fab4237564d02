"""Settings, from arguments, `INCIDENT_MEMORY_*` variables and a TOML file, in that order of precedence."""

from incident_memory.settings.loading import Settings, load_settings

__all__ = ["Settings", "load_settings"]
