"""Settings for conversation state."""

from turnwatch.model.configuration import Section


class EngineSettings(Section):
    pass
