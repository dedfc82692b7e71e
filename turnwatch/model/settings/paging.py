"""Settings for the destinations of pages."""

from turnwatch.model.configuration import Section


class PagingSettings(Section):
    pass
