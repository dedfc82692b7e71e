"""Settings for how events are read."""

from turnwatch.model.configuration import Section


class InputSettings(Section):
    pass
